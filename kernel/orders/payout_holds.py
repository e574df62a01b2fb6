"""What keeps a payout from being sent. Only under its wallet's lock is the answer sure."""

import json
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Case, CharField, Exists, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Concat
from django.db.models.lookups import Exact

from kernel import clock
from kernel.errors import ConflictError
from kernel.models import Event, Heartbeat, Payout, Refund, UnmatchedPayment, Wallet
from kernel.models.payouts import PAYOUT_PREFIX
from kernel.money import format_amount
from kernel.orders.payable import frozen_orders, why_frozen
from kernel.orders.payouts import payout_stated

RESTORE = "restore"
# A wallet or a paying account that is added this soon may be one that the restore forgot.
_REMADE_WITHIN = timedelta(days=30)
_SENTENCES = {
    "not_reconciled": "Kavach was restored from a backup, and this wallet's payouts wait until an "
    "operator has reconciled it.",
    "account_changed": "The seller's account has changed since the order was allowed, and an "
    "operator must choose which one is paid.",
    "refund_pending": "A refund that will lower it is still on its way.",
    "payout_altered": "The payout's record was altered. Have an auditor replay its order.",
}


def with_holds(payouts: QuerySet[Payout]) -> QuerySet[Any]:
    """Adds `hold`: the code of what would keep it from being sent, or an empty string."""
    refunds = Refund.objects.filter(order=OuterRef("order"), status=Refund.Status.PENDING)
    hold = Case(
        When(frozen_orders("order__"), then=Value("frozen")),
        When(wallet__in=wallets_unreconciled(), then=Value("not_reconciled")),
        When(account_changed(), then=Value("account_changed")),
        When(Exists(refunds), then=Value("refund_pending")),
        When(named_by(open_debits().filter(pending=False)), then=Value("already_debited")),
        When(named_by(open_debits()), then=Value("debit_pending")),
        default=Value(""),
    )
    return payouts.annotate(hold=hold)


def holds_of(payouts: Sequence[Payout]) -> dict[str, ConflictError]:
    """For those that are held, by id."""
    if not payouts:
        return {}
    by_id = {payout.id: payout for payout in payouts}
    codes = dict(with_holds(Payout.objects.filter(pk__in=by_id)).values_list("pk", "hold"))
    codes |= dict.fromkeys(altered(payouts), "payout_altered")
    return {pk: _refusal(code, by_id[pk]) for pk, code in codes.items() if code}


def check_not_held(payout: Payout) -> None:
    if held := holds_of([payout]).get(payout.id):
        raise held


def check_not_altered(payout: Payout) -> None:
    if altered([payout]):
        raise _refusal("payout_altered", payout)


def altered(payouts: Sequence[Payout]) -> list[str]:
    """Those that differ from their last event. Replay would say so only after the money left."""
    chain = Concat(Value("order:"), OuterRef("order"), output_field=CharField())
    events = Event.objects.filter(chain=chain, action__startswith="payout.").order_by("-seq")
    rows = Payout.objects.filter(pk__in=[payout.id for payout in payouts])
    last = rows.values_list("pk", Subquery(events.values("body")[:1]))
    logged = {pk: json.loads(body)["data"].get("payout") for pk, body in last if body}
    return [payout.id for payout in payouts if logged.get(payout.id) != payout_stated(payout)]


def account_changed() -> Q:
    now = Coalesce("order__seller__account__bank_account_id", Value(""), output_field=CharField())
    seen = Coalesce("account_seen_id", Value(""), output_field=CharField())
    return ~Q(Exact(now, seen))


def open_debits() -> QuerySet[UnmatchedPayment]:
    """Money that has left, or is about to, which neither a payout nor a person accounts for."""
    return UnmatchedPayment.objects.filter(debit=True, matched=False, closed_at=None)


def named_by(payments: QuerySet[UnmatchedPayment]) -> Q:
    """Selects the payouts of their purchases."""
    return Q(pk__in=payments.values(payout=Concat(Value(PAYOUT_PREFIX), "purchase_id")))


def wallets_unreconciled() -> QuerySet[Wallet]:
    restores = Heartbeat.objects.filter(name=RESTORE)
    concerned = restores.filter(at__gt=OuterRef("created_at") - _REMADE_WITHIN)
    checked = restores.filter(at=OuterRef("reconciled_for"))
    return Wallet.objects.filter(Exists(concerned), ~Exists(checked), sandbox=False)


def needs_reconciling(wallet: Wallet) -> bool:
    return wallets_unreconciled().filter(pk=wallet.pk).exists()


def restored_lately() -> bool:
    return Heartbeat.objects.filter(name=RESTORE, at__gt=clock.now() - _REMADE_WITHIN).exists()


def _refusal(code: str, payout: Payout) -> ConflictError:
    if code in _SENTENCES:
        return ConflictError(code, _SENTENCES[code])
    if code == "frozen":
        return ConflictError(code, why_frozen(payout.order) or "It is frozen.")
    debits = UnmatchedPayment.objects.filter(purchase_id=payout.purchase_id, debit=True)
    debit = debits.order_by("matched", "pending", "-id")[0]
    if code == "debit_pending":
        message = f"The bank has accepted {debit.key} for this purchase, and may yet pay it."
    else:
        message = (
            f"{format_amount(debit.amount, debit.currency)} has already left for this purchase, "
            f"as {debit.key}, so it is not sent again."
        )
    return ConflictError(code, message)
