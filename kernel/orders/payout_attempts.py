"""Sending a payout, and what a rail or a person then says of it.

Each function takes the order's open `OrderChange`, which the caller saves, and is safe to repeat.
"""

import json
import re
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from kernel import clock
from kernel.audit.chains import chain_name
from kernel.errors import ConflictError
from kernel.models import LedgerEntry, Payout, PayoutAttempt, UnmatchedPayment
from kernel.models.ledger import payee_account, rail_account
from kernel.money import format_amount
from kernel.orders.change import OrderChange
from kernel.orders.payouts import (
    needs_reconciling,
    payout_fall_due,
    payout_move,
    payout_stated,
    why_held,
)
from kernel.orders.rails import payout_rail
from kernel.orders.receiving import shortfall_return
from kernel.store import sql

State = PayoutAttempt.State
# An attempt's key has room for two digits.
MAX_ATTEMPTS = 99
_KEY = re.compile(r"([0-9a-f]{32})-[1-9][0-9]?")
# A batch asks these of thousands of payouts, under its wallet's lock.
_LAST_EVENT = """
    SELECT body FROM kernel_event WHERE chain = %s AND action LIKE 'payout.%%'
    ORDER BY seq DESC LIMIT 1"""
_KEYS = """
    SELECT "key" FROM kernel_payoutattempt WHERE payout_id = %s
    UNION ALL SELECT "key" FROM kernel_unmatchedpayment WHERE purchase_id = %s"""
_ANY_UNMATCHED = "SELECT 1 FROM kernel_unmatchedpayment WHERE purchase_id = %s LIMIT 1"


@dataclass(frozen=True)
class Movement:
    """Money that a rail says has left the company's account, or has come into it."""

    # The rail's own name for it, which is the same however often it is told.
    rail_id: str
    # The attempt that it names, if any.
    key: str
    debit: bool
    amount: int
    currency: str
    detail: str = ""
    # It is not known to be booked, and may be. It holds a payout back, and pays none.
    pending: bool = False


def purchase_named(key: str) -> str:
    """The purchase that an attempt's key is of. Empty for any other text."""
    ours = _KEY.fullmatch(key)
    return ours[1] if ours else ""


def attempt_start(
    change: OrderChange, *, batch: str | None = None, at_least: int = 1, **data: object
) -> PayoutAttempt:
    """Commit this before anything is sent. It raises `ConflictError` if nothing may be."""
    payout = change.order.payout
    if altered := why_altered(payout):
        raise altered
    payout_fall_due(change)
    if payout.state != Payout.State.DUE:
        raise ConflictError(
            "not_due", f"Only a due payout can be sent; this one is {payout.state}."
        )
    if held := why_held(payout) or why_in_doubt(payout):
        raise held
    number = max(_next_number(payout), at_least)
    if number > MAX_ATTEMPTS:
        raise ConflictError("too_many_attempts", f"It has been tried {MAX_ATTEMPTS} times.")
    return _attempt(change, number, batch, **data)


def attempt_forgotten(change: OrderChange) -> PayoutAttempt:
    """One that an operator says was made after the backup. It sends nothing, so no hold applies."""
    payout = change.order.payout
    if not (payout.unsent and needs_reconciling(change.order.wallet)):
        raise ConflictError(
            "not_forgotten", "Only an unsent payout can be forgotten, and only until reconciling."
        )
    if altered := why_altered(payout):
        raise altered
    number = _next_number(payout)
    return _attempt(change, number, found=f"{payout.purchase_id}-{number}")


def attempt_paid(
    change: OrderChange, attempt: PayoutAttempt, reference: str, *fees: LedgerEntry, **data: object
) -> bool:
    """Whether it is news. For an attempt that has failed, see `unmatched_record`."""
    if attempt.state != State.SENT:
        return False
    payout = change.order.payout
    attempt.state = State.PAID
    attempt.reference = payout.reference = reference
    entry = change.entry(
        LedgerEntry.Kind.PAYOUT,
        debit=payee_account(change.order.payee),
        credit=rail_account(payout.method),
        amount=attempt.amount,
        cause=attempt.key,
    )
    _record(change, attempt, entry, *fees, **data)
    return True


def attempt_failed(
    change: OrderChange, attempt: PayoutAttempt, reason: str, *fees: LedgerEntry, **data: object
) -> bool:
    """The money never left or, if it was paid, has come back. The supplier is owed it again."""
    entries = []
    if attempt.state == State.SENT:
        attempt.state = State.FAILED
    elif attempt.state == State.PAID:
        attempt.state = State.RETURNED
        entries.append(
            change.entry(
                LedgerEntry.Kind.PAYOUT_RETURN,
                debit=rail_account(change.order.payout.method),
                credit=payee_account(change.order.payee),
                amount=attempt.amount,
                cause=attempt.key,
            )
        )
    else:
        return False
    attempt.reason = reason
    change.order.payout.reference = ""
    _record(change, attempt, *entries, *fees, **data)
    shortfall_return(change)  # so that the next attempt does not pay for goods that never came
    return True


def live_attempt(payout: Payout) -> PayoutAttempt | None:
    return payout.attempts.filter(state__in=[State.SENT, State.PAID]).first()


def unmatched_record(wallet_id: str, movement: Movement) -> bool:
    """Keep a movement that no live attempt accounts for, for an operator. Whether it is news.

    A debit for a failed attempt, or for one that a restore forgot, then holds that purchase's
    payout, until `payout_meet` books it as the payment or an operator has dealt with it.
    """
    purchase = purchase_named(movement.key)
    details = {**vars(movement), "key": movement.key[:35], "purchase_id": purchase}
    _, is_new = UnmatchedPayment.objects.get_or_create(
        wallet_id=wallet_id,
        rail_id=details.pop("rail_id"),
        defaults={**details, "created_at": clock.now()},
    )
    return is_new


def payout_meet(change: OrderChange) -> bool:
    """Book an unsent payout as paid by a debit that has already left for it, if there is one.

    No hold applies, since this sends nothing.
    """
    payout = change.order.payout
    booked = _debits_for(payout).filter(pending=False, currency=change.order.currency)
    debit = booked.filter(amount=payout.amount).first()
    if debit is None or not payout.unsent or _came_back(debit):
        return False
    forgotten = not PayoutAttempt.objects.filter(pk=debit.key).exists()
    number = _number_in(debit.key) if forgotten else _next_number(payout)
    attempt = _attempt(change, number, found=debit.key)
    if not payout_rail(payout.method).follow(change, attempt, debit):
        attempt_paid(change, attempt, debit.rail_id[:140])
    debit.matched = True
    if forgotten:  # a debit for an attempt that was said to have failed is still an incident
        debit.closed_at, debit.closed_by = change.now, change.actor.name
    debit.save()
    return True


def why_in_doubt(payout: Payout) -> ConflictError | None:
    if not sql.fetch(_ANY_UNMATCHED, [payout.purchase_id]):
        return None
    for debit in _debits_for(payout):
        if debit.pending:
            message = f"The bank has accepted {debit.key} for this purchase, and may yet pay it."
            return ConflictError("debit_pending", message)
        if not _came_back(debit):
            return ConflictError(
                "already_debited",
                f"{format_amount(debit.amount, debit.currency)} has already left for this "
                f"purchase, as {debit.key}, so it is not sent again.",
            )
    return None


def why_altered(payout: Payout) -> ConflictError | None:
    """Replay would find an edited row, but only after the money had gone."""
    last = sql.fetch(_LAST_EVENT, [chain_name("order", payout.order_id)])
    if not last or json.loads(last[0][0])["data"].get("payout") != payout_stated(payout):
        message = "The payout's record was altered. Have an auditor replay its order."
        return ConflictError("payout_altered", message)
    return None


def attempt_stated(attempt: PayoutAttempt) -> dict[str, object]:
    names = "key", "number", "amount", "account", "state", "reference", "reason"
    return {name: attempt.serializable_value(name) for name in names}


def _debits_for(payout: Payout) -> QuerySet[UnmatchedPayment]:
    """Whoever closed one before the order was placed cannot have had this payout in mind."""
    return UnmatchedPayment.objects.filter(
        Q(closed_at=None) | Q(closed_at__lt=payout.order.created_at),
        purchase_id=payout.purchase_id,
        debit=True,
        matched=False,
    )


def _next_number(payout: Payout) -> int:
    """After its own attempts, and any that a restore forgot and the rail has told of."""
    keys = sql.fetch(_KEYS, [payout.id, payout.purchase_id])
    return max((_number_in(key) for (key,) in keys), default=0) + 1


def _number_in(key: str) -> int:
    return int(key.rpartition("-")[2])


def _came_back(debit: UnmatchedPayment) -> bool:
    credits = UnmatchedPayment.objects.filter(purchase_id=debit.purchase_id, debit=False)
    return credits.filter(key=debit.key, amount=debit.amount).exists()


def _attempt(
    change: OrderChange, number: int, batch: str | None = None, /, **data: object
) -> PayoutAttempt:
    payout = change.order.payout
    attempt = PayoutAttempt(
        key=f"{payout.purchase_id}-{number}",
        payout=payout,
        number=number,
        batch_id=batch,
        amount=payout.amount,
        account_id=payout.account_id,
        state=State.SENT,
        sent_at=change.now,
    )
    _record(change, attempt, **data, **({"batch": batch} if batch else {}))
    return attempt


def _record(
    change: OrderChange, attempt: PayoutAttempt, *entries: LedgerEntry, **data: object
) -> None:
    attempt.save(force_insert=attempt._state.adding)
    state = Payout.State(attempt.state)
    payout_move(
        change, change.order.payout, state, *entries, attempt=attempt_stated(attempt), **data
    )
