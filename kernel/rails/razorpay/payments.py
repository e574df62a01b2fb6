"""The one step that the browser's confirmation, the webhook and the sweep share.

It acts on what Razorpay has just said a payment is, never on the message that prompted the asking,
so it makes no difference how late, how often or in what order those messages come.
"""

from typing import TYPE_CHECKING

from kernel.models import Order, RailIncident, RailPayment, State
from kernel.money import format_amount
from kernel.orders.change import OrderChange
from kernel.orders.payable import why_not_payable
from kernel.orders.settlement import order_settle_outside
from kernel.rails.incidents import incident_raise
from kernel.rails.razorpay import entries
from kernel.rails.razorpay.entities import RemotePayment
from kernel.rails.razorpay.records import (
    changing,
    new_return_key,
    refuse_if_stopped,
)

if TYPE_CHECKING:
    from kernel.rails.razorpay.gateway import Gateway

Fate = RailPayment.Fate
Kind = RailIncident.Kind


def payment_take(gateway: "Gateway", order_id: str, payment: RemotePayment) -> None:
    if payment.understood and _deal_with(order_id, payment):
        _deal_with(order_id, gateway.payment_capture(payment))


def _deal_with(order_id: str, remote: RemotePayment) -> bool:
    """Record what follows from this payment, and return whether to capture it."""
    if not remote.taken and remote.status != "authorized":
        return False
    with changing(order_id) as change:
        order = change.order
        refused = refuse_if_stopped(change)
        if _record(change, remote) or refused:
            change.save()
        if remote.taken or _mismatch(order, remote):
            return False
        # A late payment is captured only to be refunded at once: Razorpay can void nothing,
        # and would leave the payer's money blocked for days.
        late = order.state == State.EXPIRED and not why_not_payable(order)
        return order.state == State.AUTHORIZED or late


def _record(change: OrderChange, remote: RemotePayment) -> bool:
    """Whether there was anything new to record."""
    order = change.order
    mismatch = _mismatch(order, remote)
    if mismatch and remote.order_id != order.rail_reference:
        # It may be another order's rightful payment, so its money is left alone.
        return incident_raise(change, Kind.MISMATCH, mismatch, reference=remote.id)
    payment = order.rail_payments.filter(pk=remote.id).first()
    if payment and (payment.fate != Fate.UNCAPTURED or not remote.taken):
        return False
    payment = payment or RailPayment(
        id=remote.id,
        order=order,
        amount=remote.amount,
        currency=remote.currency,
        created_at=change.now,
    )
    if mismatch or order.state != State.AUTHORIZED:
        _set_aside(change, payment, taken=remote.taken, mismatch=mismatch)
        return True
    if remote.taken:
        payment.fate = Fate.SETTLED
        payment.save()
        order_settle_outside(
            change,
            *entries.settlement(change, payment),
            rail_order=order.rail_reference,
            rail_payment=payment.id,
        )
    return remote.taken


def _set_aside(
    change: OrderChange, payment: RailPayment, *, taken: bool, mismatch: str | None
) -> None:
    """Money that pays for nothing. Late money goes back; a mismatch waits for a person."""
    payment.fate = Fate.STRAY if taken else Fate.UNCAPTURED
    if taken and not mismatch:
        payment.return_key = new_return_key()
    payment.save()
    if taken:
        change.post(
            "rail.stray_collected", entries.collection(change, payment), rail_payment=payment.id
        )
    amount = format_amount(payment.amount, payment.currency)
    late = f"A payment of {amount} arrived when the order was already {change.order.state.lower()}."
    kind = Kind.MISMATCH if mismatch else Kind.LATE
    incident_raise(change, kind, mismatch or late, reference=payment.id, payment=payment)
    if taken:
        # It may have been dismissed while no money had moved.
        change.order.incidents.filter(payment=payment).update(closed_at=None, closed_by="")


def _mismatch(order: Order, payment: RemotePayment) -> str | None:
    if payment.order_id != order.rail_reference:
        theirs = payment.order_id or "no order"
        return f"The payment belongs to {theirs} at Razorpay, not to {order.rail_reference}."
    if (payment.amount, payment.currency) != (order.total, order.currency):
        paid = format_amount(payment.amount, payment.currency)
        return f"The payment is of {paid}, not {format_amount(order.total, order.currency)}."
    if payment.amount_refunded and order.state == State.AUTHORIZED:
        return "The payment was refunded at Razorpay before it could settle the order."
    return None
