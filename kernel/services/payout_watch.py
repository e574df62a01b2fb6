"""Payouts in bulk: what is owed, what is held and what a person must look at."""

from datetime import timedelta
from typing import Any

from django.db.models import Case, CharField, Exists, F, OuterRef, Q, QuerySet, Sum, Value, When
from django.db.models.functions import Coalesce, Concat
from django.db.models.lookups import Exact

from kernel import clock
from kernel.models import Heartbeat, Installation, Payout, Refund, UnmatchedPayment, Wallet
from kernel.models.payouts import UNSENT
from kernel.orders.payouts import RESTORE

State = Payout.State
# Long enough for a transfer that was sent before a weekend and a holiday.
SILENCE = timedelta(days=5)
OWED = UNSENT | {State.SENT}
FAILED = (State.FAILED, State.RETURNED)


def owed_by_seller(*, sandbox: bool) -> QuerySet[Payout, dict[str, Any]]:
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


def with_holds(payouts: QuerySet[Payout]) -> QuerySet[Payout]:
    """Adds `hold`, a word or two for a list. `payouts.why_held` is what stops a payment."""
    frozen = (
        Q(Exists(Installation.objects.filter(frozen=True)))
        | Q(wallet__frozen=True)
        | Q(order__agent__frozen=True)
        | Q(order__seller__account__frozen=True)
    )
    refunds = Refund.objects.filter(order=OuterRef("order"), status=Refund.Status.PENDING)
    debits = UnmatchedPayment.objects.filter(closed_at=None, debit=True, matched=False)
    debited = debits.annotate(payout=Concat(Value("pay_"), "purchase_id")).values("payout")
    hold = Case(
        When(~Q(state=State.DUE), then=Value("")),
        When(frozen, then=Value("frozen")),
        When(wallet__in=_unreconciled(), then=Value("not reconciled")),
        When(_account_changed(), then=Value("account changed")),
        When(Exists(refunds), then=Value("refund pending")),
        When(pk__in=debited, then=Value("already debited")),
        default=Value(""),
    )
    return payouts.annotate(hold=hold)


def failed_payouts() -> QuerySet[Payout]:
    return _live().filter(state__in=FAILED)


def silent_payouts() -> QuerySet[Payout]:
    return _live().filter(state=State.SENT, changed_at__lte=clock.now() - SILENCE)


def payouts_to_redirect() -> QuerySet[Payout]:
    return _live().filter(_account_changed(), state__in=UNSENT)


def wallets_to_reconcile() -> QuerySet[Wallet]:
    """Those that a restore holds, and that have payouts to hold."""
    owes = Exists(Payout.objects.filter(wallet=OuterRef("pk"), state__in=OWED))
    return _unreconciled().filter(~Q(payout_method="") | Q(owes), sandbox=False)


def _live() -> QuerySet[Payout]:
    return Payout.objects.filter(wallet__sandbox=False).order_by("changed_at")


def _unreconciled() -> QuerySet[Wallet]:
    restores = Heartbeat.objects.filter(name=RESTORE)
    checked = restores.filter(at=OuterRef("reconciled_for"))
    return Wallet.objects.filter(Exists(restores), ~Exists(checked))


def _account_changed() -> Q:
    now = Coalesce("order__seller__account__bank_account_id", Value(""), output_field=CharField())
    seen = Coalesce("account_seen_id", Value(""), output_field=CharField())
    return ~Q(Exact(now, seen))


def _sum(*states: State) -> Sum:
    return Sum("amount", filter=Q(state__in=states), default=0)
