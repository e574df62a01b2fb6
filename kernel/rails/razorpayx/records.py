"""Booking what RazorpayX says. Each step takes the wallet's lock, and none uses the network."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import QuerySet

from kernel.access import Actor, Via
from kernel.models import LedgerEntry, PayoutAttempt, RazorpayxTransfer, UnmatchedPayment
from kernel.models.ledger import rail_account
from kernel.orders.change import OrderChange, changing
from kernel.orders.payout_attempts import Movement, attempt_failed, attempt_paid, unmatched_record
from kernel.orders.payouts import payout_record
from kernel.rails.razorpayx.entities import RemotePayout

METHOD = "razorpayx"
RAZORPAYX = Actor("kavach:razorpayx", Via.RAIL)
FEES = "outside:razorpayx-fees"
TAX = "outside:razorpayx-tax"


def transfers() -> QuerySet[RazorpayxTransfer]:
    return RazorpayxTransfer.objects.select_related("payout", "attempt", "from_account")


@contextmanager
def locked(
    transfer: RazorpayxTransfer, actor: Actor = RAZORPAYX
) -> Iterator[tuple[OrderChange, RazorpayxTransfer]]:
    """Its order's change, and the transfer as it stands under the lock."""
    with changing(transfer.payout.order_id, actor) as change:
        yield change, transfers().get(pk=transfer.pk)


def transfer_open(
    change: OrderChange, attempt: PayoutAttempt, *, key_id: str = "", remote_id: str = ""
) -> RazorpayxTransfer:
    """It takes the place of the last attempt's."""
    transfer = RazorpayxTransfer(
        payout=attempt.payout,
        attempt=attempt,
        from_account_id=change.order.wallet.from_account_id,
        key_id=key_id,
        remote_id=remote_id,
        ask_at=change.now,
    )
    transfer.save()
    return transfer


def answer_record(asked: RazorpayxTransfer, remote: RemotePayout) -> None:
    """`asked` is the transfer as it was read before the request went."""
    with locked(asked) as (change, transfer):
        attempt = transfer.attempt
        if attempt is None or (attempt, transfer.status) != (asked.attempt, asked.status):
            return  # another answer has been booked meanwhile, and may be the later one
        transfer.remote_id, transfer.status = remote.id, remote.status
        transfer.save(update_fields=["remote_id", "status"])
        if _book(change, attempt, remote):
            change.save()


def stray_record(wallet_id: str, remote: RemotePayout) -> None:
    """A payout of Kavach's that no live attempt stands for: forgotten, or given up for lost."""
    # Wallets may share an account, and each would list it.
    debit = UnmatchedPayment.objects.filter(rail_id=remote.id).first()
    if not remote.unpaid and debit is None:
        unmatched_record(wallet_id, _movement(remote, remote.id))
    elif remote.unpaid and debit and not debit.matched:
        unmatched_record(debit.wallet_id, _movement(remote, f"{remote.id}:back"))


def _book(change: OrderChange, attempt: PayoutAttempt, remote: RemotePayout) -> bool:
    if (remote.amount, remote.currency) != (attempt.amount, change.order.currency):
        stray_record(change.order.wallet_id, remote)
        return attempt_failed(change, attempt, f"{remote.id} has its id, and another amount.")
    if attempt.state == PayoutAttempt.State.FAILED:
        stray_record(change.order.wallet_id, remote)
        return False
    if not (remote.paid or remote.unpaid):
        return False
    fees = _fees_to_book(change, attempt, remote)
    if remote.paid:
        moved = attempt_paid(change, attempt, remote.reference, *fees, rail_payout=remote.id)
    else:
        moved = attempt_failed(change, attempt, remote.summary, *fees, rail_payout=remote.id)
    if fees and not moved:
        payout_record(change, change.order.payout, "payout.fee", *fees, rail_payout=remote.id)
    return moved or bool(fees)


def _fees_to_book(
    change: OrderChange, attempt: PayoutAttempt, remote: RemotePayout
) -> list[LedgerEntry]:
    """What brings the ledger to the payout's charges. A reversal gives them back."""
    charged, tax = (remote.fees or 0, remote.tax or 0) if remote.paid else (0, 0)
    booked = list(change.order.entries.filter(id__startswith=f"fee:{attempt.key}:"))
    entries: list[LedgerEntry] = []
    for account, amount in ((FEES, max(charged - tax, 0)), (TAX, tax)):
        amount -= sum(each.amount for each in booked if each.debit == account)
        amount += sum(each.amount for each in booked if each.credit == account)
        if amount:
            entries.append(
                change.entry(
                    LedgerEntry.Kind.FEE,
                    debit=account if amount > 0 else rail_account(METHOD),
                    credit=rail_account(METHOD) if amount > 0 else account,
                    amount=abs(amount),
                    cause=f"{attempt.key}:{len(booked) + len(entries) + 1}",
                )
            )
    return entries


def _movement(remote: RemotePayout, rail_id: str) -> Movement:
    return Movement(
        rail_id=rail_id,
        key=remote.reference_id or "",
        debit=not remote.unpaid,
        amount=remote.amount,
        currency=remote.currency,
        detail=remote.summary,
        account=remote.account,
    )
