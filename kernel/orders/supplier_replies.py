"""What a supplier may say through its link. It is the supplier's word, and bounded."""

from collections.abc import Iterator
from contextlib import contextmanager

from kernel.access import Actor
from kernel.errors import ConflictError, InvalidError
from kernel.goods import Units
from kernel.models import Fulfilment, Order
from kernel.orders.change import OrderChange, changing
from kernel.orders.lines import check_lines, order_goods
from kernel.orders.purchase_orders import fulfilment_by_link, fulfilment_record, open_fulfilment
from kernel.orders.receiving import fulfilment_end
from kernel.text import check_text, printable

MAX_SHIPMENTS = 20
MAX_NOTE = 500
MAX_TRACKING = 100

Stage = Fulfilment.State


def answerable(order: Order) -> Fulfilment:
    """An order that was refunded in full is off, although an operator has yet to close it."""
    fulfilment = open_fulfilment(order)
    if order.refunded == order.total:
        message = f"Purchase order {fulfilment.number} has been called off by the buyer."
        raise ConflictError("fulfilment_ended", message)
    return fulfilment


def supplier_accept(*, token: str, note: str = "") -> Fulfilment:
    with _replying(token, note) as (change, fulfilment):
        if fulfilment.state != Stage.SENT:
            raise ConflictError("already_accepted", "This order has already been accepted.")
        fulfilment.state = Stage.ACCEPTED
        fulfilment_record(change, "fulfilment.accepted", note=fulfilment.note)
    return fulfilment


def supplier_decline(*, token: str, note: str = "") -> Fulfilment:
    with _replying(token, note) as (change, fulfilment):
        if fulfilment.shipments or fulfilment.received:
            message = "Some of the goods have left or arrived. Ask the buyer to close the order."
            raise ConflictError("already_shipped", message)
        fulfilment_end(change, Stage.DECLINED, note=fulfilment.note)
    return fulfilment


def supplier_ship(
    *,
    token: str,
    lines: Units | None = None,
    tracking: str = "",
    note: str = "",
    number: int | None = None,
) -> Fulfilment:
    """Without `lines`, all that is left. With its `number`, a shipment sent twice counts once."""
    tracking = " ".join(_words(tracking, "tracking", MAX_TRACKING).split())
    with _replying(token, note) as (change, fulfilment):
        order, shipped = change.order, fulfilment.shipped
        if number not in (None, len(fulfilment.shipments) + 1):
            message = "A shipment was recorded meanwhile. Check what is left before adding one."
            raise ConflictError("stale_form", message)
        if len(fulfilment.shipments) >= MAX_SHIPMENTS:
            message = f"An order takes at most {MAX_SHIPMENTS} shipments."
            raise ConflictError("too_many_shipments", message)
        if lines is None:
            lines = order_goods(order).missing(shipped)
        units = check_lines(order, lines, done=shipped, verb="shipped")
        if not units:
            raise InvalidError("nothing_shipped", "A shipment must hold something.", "line")
        shipment = {"lines": units, "tracking": tracking}
        fulfilment.state = Stage.SHIPPED
        fulfilment.shipments.append(shipment)
        fulfilment_record(change, "fulfilment.shipped", **shipment, note=fulfilment.note)
    return fulfilment


@contextmanager
def _replying(token: str, note: str) -> Iterator[tuple[OrderChange, Fulfilment]]:
    note = _words(note, "note", MAX_NOTE)
    order = fulfilment_by_link(token).order
    with changing(order.id, Actor.seller(order.seller_id)) as change:
        fulfilment_by_link(token)  # it may have been reissued while this waited for the lock
        fulfilment = answerable(change.order)
        fulfilment.note = note
        yield change, fulfilment
        change.save()


def _words(text: str, param: str, limit: int) -> str:
    return check_text(printable(text), param=param, limit=limit, required=False)
