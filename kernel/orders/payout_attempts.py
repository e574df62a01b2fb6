"""Sending a payout, and what a rail or a person then says of it.

Each function takes the order's open `OrderChange`, which the caller saves, and is safe to repeat.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from kernel import clock
from kernel.errors import ConflictError
from kernel.models import LedgerEntry, Payout, PayoutAttempt, UnmatchedPayment
from kernel.models.ledger import payee_account, rail_account
from kernel.models.payouts import PAYOUT_PREFIX
from kernel.orders.change import OrderChange
from kernel.orders.payout_holds import check_not_altered, holds_of, needs_reconciling, open_debits
from kernel.orders.payouts import payout_fall_due, payout_move
from kernel.orders.rails import payout_rail
from kernel.orders.receiving import shortfall_return

State = PayoutAttempt.State
# An attempt's key has room for two digits.
MAX_ATTEMPTS = 99
_KEY = re.compile(r"([0-9a-f]{32})-[1-9][0-9]?")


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
    # Whom a debit paid, as `PayoutRail.account_named` has it. Empty if the rail does not say.
    account: str = ""


class Clearance:
    """Which of these payouts may be sent, and as which attempt. Read it under the wallet's lock."""

    def __init__(self, payouts: Sequence[Payout]) -> None:
        self.holds = holds_of(payouts)
        self.numbers = _next_numbers(payouts)


def purchase_named(key: str) -> str:
    """The purchase that an attempt's key is of. Empty for any other text."""
    ours = _KEY.fullmatch(key)
    return ours[1] if ours else ""


def payout_named(key: str) -> str:
    """The id that the payout of an attempt's key has, or had before a restore."""
    return PAYOUT_PREFIX + purchase_named(key)


def attempt_start(
    change: OrderChange,
    *,
    clearance: Clearance | None = None,
    batch: str | None = None,
    at_least: int = 1,
    **data: object,
) -> PayoutAttempt:
    """Commit this before anything is sent. It raises `ConflictError` if nothing may be."""
    payout = change.order.payout
    clearance = clearance or Clearance([payout])
    payout_fall_due(change)
    if payout.state != Payout.State.DUE:
        raise ConflictError(
            "not_due", f"Only a due payout can be sent; this one is {payout.state}."
        )
    if held := clearance.holds.get(payout.id):
        raise held
    number = max(clearance.numbers[payout.purchase_id], at_least)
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
    check_not_altered(payout)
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
    debits_reopen(change.order.payout, closed_since=attempt.sent_at)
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


def debits_reopen(payout: Payout, *, closed_since: datetime | None = None) -> None:
    """Whoever dismissed a debit while the purchase was not owed gave no leave to pay it again."""
    debits = UnmatchedPayment.objects.filter(purchase_id=payout.purchase_id, debit=True)
    closed = debits.filter(closed_at__gte=closed_since) if closed_since else debits
    closed.filter(matched=False).update(closed_at=None, closed_by="")


def payout_meet(change: OrderChange) -> bool:
    """Book an unsent payout as paid by a debit that has already left for it, if there is one.

    No hold applies, since this sends nothing.
    """
    payout = change.order.payout
    debits = open_debits().filter(purchase_id=payout.purchase_id)
    debit = next((each for each in debits if _is_payment_of(payout, each)), None)
    if debit is None or not payout.unsent:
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


def attempt_stated(attempt: PayoutAttempt) -> dict[str, object]:
    names = "key", "number", "amount", "account", "state", "reference", "reason"
    return {name: attempt.serializable_value(name) for name in names}


def _is_payment_of(payout: Payout, debit: UnmatchedPayment) -> bool:
    """A retry may reuse its idempotency key with another seller, so the account counts too."""
    if debit.pending or (debit.amount, debit.currency) != (payout.amount, payout.order.currency):
        return False
    same_account = debit.account in ("", payout_rail(payout.method).account_named(payout))
    return same_account and not _came_back(debit)


def _next_number(payout: Payout) -> int:
    return _next_numbers([payout])[payout.purchase_id]


def _next_numbers(payouts: Sequence[Payout]) -> dict[str, int]:
    """By purchase: after its own attempts, and any that a restore forgot and the rail told of."""
    numbers = {payout.purchase_id: 1 for payout in payouts}
    own = PayoutAttempt.objects.filter(payout__in=payouts)
    told = UnmatchedPayment.objects.filter(purchase_id__in=numbers)
    for key in [*own.values_list("key", flat=True), *told.values_list("key", flat=True)]:
        purchase = purchase_named(key)
        numbers[purchase] = max(numbers[purchase], _number_in(key) + 1)
    return numbers


def _number_in(key: str) -> int:
    return int(key.rpartition("-")[2])


def _came_back(debit: UnmatchedPayment) -> bool:
    """One credit undoes one debit, and a transfer may have been debited twice."""
    alike = UnmatchedPayment.objects.filter(
        purchase_id=debit.purchase_id, key=debit.key, amount=debit.amount, pending=False
    )
    return alike.filter(debit=False).count() >= alike.filter(debit=True, matched=False).count()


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
