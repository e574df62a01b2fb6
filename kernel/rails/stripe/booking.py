"""Booking what Stripe says a card has done. Each capture and refund is booked once, by its id."""

from datetime import datetime, timedelta

from django.db import transaction

from kernel.models import CardAuthorization, LedgerEntry, Order, RailIncident, Refund, State
from kernel.money import format_amount
from kernel.orders.at_shop import order_settle_at_shop
from kernel.orders.change import OrderChange
from kernel.orders.refunds import refund_complete
from kernel.rails.incidents import incident_raise
from kernel.rails.stripe.authorizing import charge_adopt
from kernel.rails.stripe.entities import Authorization, Transaction
from kernel.rails.stripe.records import changing, may_be_check, uses
from kernel.rails.unallowed import unallowed_charge_book, unallowed_charge_recover, unrecovered
from kernel.store import locks
from kernel.text import new_id

Status = CardAuthorization.Status

# How long Stripe is given to list an authorization that Kavach has approved.
LISTED_WITHIN = timedelta(minutes=10)
# The longest that a shop may take to capture is 31 days.
CAPTURED_WITHIN = timedelta(days=32)
NETWORK_ACCOUNT = "outside:card-network"
SURPLUS_ACCOUNT = "rail:card-surplus"


@transaction.atomic
def card_book(
    order_id: str, remotes: list[Authorization], moved: list[Transaction], *, as_of: datetime
) -> None:
    """`remotes` must have been read before `moved`, so that an ended one has all its captures."""
    order = locks.lock_order(order_id)
    known = set(order.card_authorizations.values_list("id", flat=True))
    for remote in remotes:
        if remote.approved and remote.amount and remote.id not in known:
            with changing(order_id) as change:
                charge_adopt(change, remote)
                change.save()

    booked = set(order.card_transactions.values_list("id", flat=True))
    news = [each for each in moved if each.amount and each.id not in booked]
    if order.state == State.AUTHORIZED and (use := uses(order).first()):
        captures = [each for each in news if each.authorization == use.id and each.amount < 0]
        at_stripe = next((each for each in remotes if each.id == use.id), None)
        status = _status(use, at_stripe, captures, as_of)
        was_check = status == Status.ENDED and not captures and may_be_check(order, use)
        use.status = Status.CHECK if was_check else status
        use.save(update_fields=["status"])
        if use.status == Status.PENDING:
            # More may come, and the hold covers it. A refund waits for the payment that it undoes.
            news = [each for each in news if each not in captures and each.amount < 0]
        elif captures:
            news = [each for each in news if each not in captures]
            _settle(order_id, use, captures)
    for each in sorted(news, key=lambda each: each.amount > 0):
        if each.amount < 0:
            _book_unallowed(order_id, each)
        else:
            _book_refund(order_id, each)


def _status(
    use: CardAuthorization,
    remote: Authorization | None,
    captures: list[Transaction],
    as_of: datetime,
) -> str:
    age = as_of - use.decided_at
    if use.status != Status.PENDING:
        return use.status
    if -sum(each.amount for each in captures) >= use.allowed:
        return Status.ENDED
    if remote is None:
        return Status.VOID if age > LISTED_WITHIN else Status.PENDING
    if remote.status not in ("closed", "expired", "reversed"):
        return Status.PENDING
    if not remote.approved:
        return Status.VOID
    capture_unlisted = remote.status == "closed" and not captures and age < CAPTURED_WITHIN
    return Status.PENDING if capture_unlisted else Status.ENDED


def _settle(order_id: str, use: CardAuthorization, captures: list[Transaction]) -> None:
    """The first capture pays up to the total, and a later one only if it was reserved too."""
    with changing(order_id) as change:
        order, (first, *later) = change.order, captures
        paying = {first.id: min(-first.amount, order.total)}
        for capture in later:
            fits = sum(paying.values()) - capture.amount <= use.allowed
            paying[capture.id] = -capture.amount if fits else 0
        for capture in captures:
            _record(change, capture, pays=paying[capture.id])
        order_settle_at_shop(change, charged=sum(paying.values()), reference=use.id)
        above = f"At most {format_amount(order.total, order.currency)} was allowed."
        for capture in captures:
            if excess := -capture.amount - paying[capture.id]:
                why = above if capture is first else "It had been paid already."
                unallowed_charge_book(change, amount=excess, reference=capture.id, why=why)
        change.save()


def _book_unallowed(order_id: str, capture: Transaction) -> None:
    with changing(order_id) as change:
        order = change.order
        if order.card_authorizations.filter(pk=capture.authorization, status=Status.CHECK).exists():
            why = "It was approved only as a check of the card."
        elif not uses(order).filter(pk=capture.authorization).exists():
            why = "Kavach had approved no such charge."
        elif order.state == State.SETTLED:
            why = "It had been paid already."
        else:
            why = "The order had ended."
        why += f" The card network names the shop {capture.merchant_data.name!a}."
        _record(change, capture)
        unallowed_charge_book(change, amount=-capture.amount, reference=capture.id, why=why)
        change.save()


def _book_refund(order_id: str, refund: Transaction) -> None:
    """It first undoes what that shop took without leave, then the payment, then any other charge.

    Stripe may link a refund to the wrong authorization or to none, so that link is not used.
    """
    with changing(order_id) as change:
        _record(change, refund)
        change.save()
    order = change.order
    its_own = order.card_transactions.filter(merchant=refund.merchant_data.network_id)
    unallowed = order.incidents.filter(kind=RailIncident.Kind.UNALLOWED)
    left = refund.amount
    for incident in unallowed.filter(reference__in=its_own.values("id")):
        left -= _recover(incident, refund, most=left)
    left -= _refund_payment(order, refund, most=left)
    for incident in unallowed.exclude(reference__in=its_own.values("id")):
        left -= _recover(incident, refund, most=left)
    if left:
        _book_surplus(order_id, refund, left)


def _recover(incident: RailIncident, refund: Transaction, *, most: int) -> int:
    if amount := min(most, unrecovered(incident)):
        with changing(incident.order_id) as change:
            unallowed_charge_recover(change, incident, amount=amount, refund=refund.id)
            change.save()
    return amount


def _refund_payment(order: Order, remote: Transaction, *, most: int) -> int:
    if amount := min(most, order.charged - order.refunded):
        with changing(order.id) as change:
            refund = Refund(
                id=new_id("ref"),
                order=change.order,
                key=remote.id,
                amount=amount,
                reason="The shop refunded the card.",
                by=change.actor.name,
                created_at=change.now,
            )
            refund_complete(change, refund, transaction=remote.id)
            change.save()
    return amount


def _book_surplus(order_id: str, refund: Transaction, amount: int) -> None:
    with changing(order_id) as change:
        entry = change.entry(
            LedgerEntry.Kind.COLLECTION,
            debit=NETWORK_ACCOUNT,
            credit=SURPLUS_ACCOUNT,
            amount=amount,
            cause=refund.id,
        )
        change.post("card.surplus", entry, transaction=refund.id, amount=amount)
        detail = (
            f"{format_amount(amount, change.order.currency)} more came back to the card than was "
            "taken from it. No wallet was credited."
        )
        incident_raise(change, RailIncident.Kind.SURPLUS, detail, reference=refund.id)
        change.save()


def _record(change: OrderChange, moved: Transaction, *, pays: int = 0) -> None:
    """`pays` is the part of a capture that pays for the order."""
    merchant = moved.merchant_data
    change.order.card_transactions.create(
        id=moved.id, amount=moved.amount, merchant=merchant.network_id
    )
    change.note(
        "card.transaction",
        transaction=moved.id,
        authorization=moved.authorization,
        amount=moved.amount,
        pays=pays,
        merchant=merchant.network_id,
        merchant_name=merchant.name,
    )
