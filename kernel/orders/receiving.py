"""The goods come, or do not. Only an operator says that they came."""

from collections import Counter
from contextlib import suppress

from kernel.access import Actor, Role, require_role
from kernel.errors import ConflictError, InvalidError, KavachError
from kernel.goods import Units
from kernel.models import Fulfilment, Order
from kernel.orders.change import OrderChange, changing
from kernel.orders.lines import check_lines, order_goods
from kernel.orders.payouts import money_may_have_left, payout_goods_settled
from kernel.orders.purchase_orders import fulfilment_record, open_fulfilment
from kernel.orders.refund_sums import Earlier, sum_owed
from kernel.orders.refunds import refund_start

Stage = Fulfilment.State

_REASONS: dict[str, str] = {
    Stage.DECLINED: "The supplier declined the order.",
    Stage.CLOSED: "Goods that did not come.",
}


def order_receive(
    *,
    actor: Actor,
    order_id: str,
    lines: Units | None = None,
    close: bool = False,
    units_before: int | None = None,
) -> Order:
    """Add what came as described to earlier receipts, and with `close` give up on the rest.

    Without `lines`, all the rest came or, with `close`, none of it. A form passes the
    `units_before` that it showed, so that sending it twice counts once.
    """
    require_role(actor, Role.OPERATOR)
    with changing(order_id, actor) as change:
        order = change.order
        fulfilment, goods = open_fulfilment(order), order_goods(order)
        if units_before not in (None, sum(fulfilment.received.values())):
            message = "A receipt was recorded meanwhile. Check what is left before adding one."
            raise ConflictError("stale_form", message)
        if lines is None:
            lines = {} if close else goods.missing(fulfilment.received)
        units = check_lines(order, lines, done=fulfilment.received, verb="received")
        if not (units or close):
            raise InvalidError("nothing_received", "Say what came, or close the order.", "line")
        if units:
            fulfilment.received = dict(Counter(fulfilment.received) + Counter(units))
            fulfilment_record(change, "fulfilment.arrived", lines=units)
        if not goods.missing(fulfilment.received):
            fulfilment_end(change, Stage.RECEIVED)
        elif close:
            fulfilment_end(change, Stage.CLOSED)
        change.save()
    return Order.objects.get(pk=order_id)


def fulfilment_end(change: OrderChange, stage: Stage, /, **data: object) -> None:
    """No more will come. What is missing goes back to stock, and the supplier owes its price."""
    order = change.order
    fulfilment, goods, earlier = order.fulfilment, order_goods(order), Earlier.of(order)
    missing = goods.missing(fulfilment.received)
    fulfilment.state = stage
    if missing:
        shortfall = goods.shortfall(
            received=fulfilment.received, returned=earlier.returned, refunded=earlier.amount
        )
        fulfilment.owed = min(shortfall, order.total - earlier.amount)
        data |= {"missing": missing, "shortfall": fulfilment.owed, "less": earlier.ids}
        change.restock(missing)
    fulfilment_record(change, f"fulfilment.{stage}", **data)
    shortfall_return(change)
    payout_goods_settled(change)


def shortfall_return(change: OrderChange) -> None:
    """Only money that has not left comes back by itself."""
    order = change.order
    if order.purchase_order and order.fulfilment.owed and not money_may_have_left(order):
        # A sum that the rail or the wallet cannot take back stays owed, for an operator to see.
        with suppress(KavachError):
            refund_start(change, sum_owed(order), reason=_REASONS[order.fulfilment.state])
