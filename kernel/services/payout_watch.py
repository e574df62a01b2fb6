"""Payouts in bulk: what is owed, what is held and what a person must look at."""

from datetime import timedelta
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum

from kernel import clock
from kernel.models import Payout, Wallet
from kernel.models.payouts import UNSENT
from kernel.orders.payout_holds import account_changed, wallets_unreconciled

State = Payout.State
# Long enough for a transfer that was sent before a weekend and a holiday.
SILENCE = timedelta(days=5)
OWED = UNSENT | {State.SENT}
FAILED = (State.FAILED, State.RETURNED)


def owed_by_seller(*, sandbox: bool) -> QuerySet[Any, Any]:
    """A row for each seller and currency, the largest debt first."""
    payouts = Payout.objects.filter(state__in=OWED, wallet__sandbox=sandbox)
    sellers = payouts.values(seller=F("order__seller_id"), currency=F("wallet__currency"))
    return sellers.annotate(
        scheduled=_sum(State.SCHEDULED),
        due=_sum(State.DUE),
        sent=_sum(State.SENT),
        failed=_sum(*FAILED),
        owed=Sum("amount"),
    ).order_by("currency", "-owed", "seller")


def failed_payouts() -> QuerySet[Payout]:
    return _live().filter(state__in=FAILED)


def silent_payouts() -> QuerySet[Payout]:
    return _live().filter(state=State.SENT, changed_at__lte=clock.now() - SILENCE)


def payouts_to_redirect() -> QuerySet[Payout]:
    return _live().filter(account_changed(), state__in=UNSENT)


def wallets_to_reconcile() -> QuerySet[Wallet]:
    """Those that a restore holds, and that have payouts to hold."""
    owes = Exists(Payout.objects.filter(wallet=OuterRef("pk"), state__in=OWED))
    return wallets_unreconciled().filter(~Q(payout_method="") | Q(owes))


def _live() -> QuerySet[Payout]:
    return Payout.objects.filter(wallet__sandbox=False).order_by("changed_at")


def _sum(*states: State) -> Sum:
    return Sum("amount", filter=Q(state__in=states), default=0)
