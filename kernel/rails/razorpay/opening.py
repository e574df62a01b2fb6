"""Creating an order's counterpart at Razorpay, once.

Razorpay has no idempotency key for orders. Kavach's order id is the receipt, each attempt is stored
before it is sent, and after any attempt the receipt is looked for before another is made. Should a
lagging listing still lead to a twin, its id is never shown, so nobody can pay it.
"""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from kernel.models import Order, RailOrder, State
from kernel.rails.failures import RejectedError, UnclearError
from kernel.rails.razorpay.entities import RemoteOrder
from kernel.rails.razorpay.records import changing

if TYPE_CHECKING:
    from kernel.rails.razorpay.gateway import Gateway

# Time for an attempt in flight to finish and to show up in listings.
RESEND_AFTER = timedelta(seconds=20)


def remote_order_open(gateway: "Gateway", rail_order: RailOrder) -> None:
    order, sent_at = rail_order.order, rail_order.create_sent_at
    if rail_order.reference or order.state != State.AUTHORIZED:
        return
    remote = remote_order_find(gateway, order) if sent_at else None
    if remote is None and _claim_attempt(order.id, last_seen=sent_at, key_id=gateway.key_id):
        remote = _create(gateway, order, is_first=sent_at is None)
    if remote is not None:
        _adopt(order.id, remote)


def remote_order_find(gateway: "Gateway", order: Order) -> RemoteOrder | None:
    return gateway.order_find(receipt=order.id, amount=order.total, currency=order.currency)


def _claim_attempt(order_id: str, *, last_seen: datetime | None, key_id: str) -> bool:
    with changing(order_id) as change:
        if change.order.state != State.AUTHORIZED:
            return False
        if last_seen and change.now < last_seen + RESEND_AFTER:
            return False
        unclaimed = RailOrder.objects.filter(
            pk=order_id, reference=None, create_sent_at=last_seen, pay_by__gt=change.now
        )
        return bool(unclaimed.update(create_sent_at=change.now, key_id=key_id))


def _create(gateway: "Gateway", order: Order, *, is_first: bool) -> RemoteOrder | None:
    try:
        remote = gateway.order_create(receipt=order.id, amount=order.total, currency=order.currency)
    except RejectedError as rejection:
        if not is_first:
            raise  # perhaps over the receipt of an earlier attempt, which a listing will show
        return _after_first_rejection(gateway, order, rejection)
    if (remote.amount, remote.currency) != (order.total, order.currency):
        raise UnclearError("Razorpay answered with an order for another amount.")
    return remote


def _after_first_rejection(
    gateway: "Gateway", order: Order, rejection: RejectedError
) -> RemoteOrder | None:
    """A proxy may have sent the request twice. Otherwise there will be nothing to pay."""
    try:
        remote = remote_order_find(gateway, order)
    except RejectedError:
        remote = None
    if remote is None:
        with changing(order.id) as change:
            if change.order.state == State.AUTHORIZED and not change.order.rail_reference:
                change.end(State.REFUSED, str(rejection))
                change.save()
    return remote


def _adopt(order_id: str, remote: RemoteOrder) -> None:
    with changing(order_id) as change:
        if RailOrder.objects.filter(pk=order_id, reference=None).update(reference=remote.id):
            rail_order = change.order.rail_order
            change.order.rail_reference = remote.id
            change.note(
                "rail.order_created",
                rail_order=remote.id,
                key_id=rail_order.key_id,
                amount=remote.amount,
                currency=remote.currency,
            )
            change.save()
