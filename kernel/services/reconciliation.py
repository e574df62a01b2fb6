"""Holding the books against a rail's: money that matches no payout, and what a restore forgot."""

from django.db import transaction
from django.db.models import QuerySet

from kernel import clock, lookup
from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.models import (
    Heartbeat,
    Payout,
    UnmatchedPayment,
    Wallet,
)
from kernel.models.payouts import UNSENT
from kernel.orders.change import changing
from kernel.orders.payout_attempts import (
    payout_meet,
)
from kernel.orders.payout_holds import RESTORE, named_by, open_debits
from kernel.orders.rails import EXTERNAL, payout_rail
from kernel.services.heartbeats import heartbeat_record
from kernel.store import locks
from kernel.text import check_text


def unmatched_open() -> QuerySet[UnmatchedPayment]:
    return UnmatchedPayment.objects.filter(closed_at=None)


def payouts_reconcile(*, actor: Actor, wallet_id: str) -> list[UnmatchedPayment]:
    """Hold the books against the rail's. With no debit left to explain, payouts may go again."""
    require_role(actor, Role.OPERATOR)
    wallet = lookup.get(Wallet.objects.all(), wallet_id, param="wallet")
    payout_rail(wallet.payout_method or EXTERNAL).catch_up(wallet)
    payouts_meet_debits(actor, wallet.id)
    with transaction.atomic():
        wallet = locks.lock(Wallet, wallet.id)
        unmatched = list(unmatched_open().filter(wallet=wallet, debit=True))
        restore = Heartbeat.objects.filter(name=RESTORE).first()
        if restore and not unmatched and wallet.reconciled_for != restore.at:
            wallet.reconciled_for = restore.at
            wallet.save(update_fields=["reconciled_for"])
            restored_at = clock.to_micros(restore.at)
            chains.record("wallet", wallet.id, "wallet.reconciled", actor, restored_at=restored_at)
    return unmatched


def payouts_meet_debits(actor: Actor, wallet_id: str) -> int:
    """Book as paid the unsent payouts whose money is known to have left, and count them."""
    named = named_by(open_debits().filter(wallet=wallet_id))
    met = 0
    for payout in list(Payout.objects.filter(named, state__in=UNSENT)):
        with changing(payout.order_id, actor) as change:
            met += payout_meet(change)
            change.save()
    return met


@transaction.atomic
def unmatched_close(*, actor: Actor, unmatched_id: int, reason: str) -> None:
    """An operator has accounted for it outside Kavach."""
    require_role(actor, Role.OPERATOR)
    reason = check_text(reason, param="reason")
    locks.lock(Wallet, lookup.get(UnmatchedPayment.objects.all(), unmatched_id).wallet_id)
    payment = UnmatchedPayment.objects.get(pk=unmatched_id)
    payment.closed_at, payment.closed_by = clock.now(), actor.name
    payment.save()
    stated = {name: getattr(payment, name) for name in ("rail_id", "debit", "amount", "currency")}
    chains.record(
        "wallet", payment.wallet_id, "wallet.unmatched_closed", actor, reason=reason, **stated
    )


def payouts_hold_for_restore() -> None:
    """In a database just loaded, which may be the first release's, so it uses a table of that."""
    heartbeat_record(RESTORE)
