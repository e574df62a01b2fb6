"""Do the purchase order and the receipt agree with the events, and what went back with them?"""

from collections import Counter
from collections.abc import Iterator

from kernel.formats.trust import Trust
from kernel.goods import Goods
from kernel.replay.dossier import FulfilmentRow, OrderRecord
from kernel.replay.history import Happened, History

_ENDINGS = ("fulfilment.received", "fulfilment.declined", "fulfilment.closed")
_REPLIES = ("fulfilment.accepted", "fulfilment.shipped", "fulfilment.declined")
_RECEIPTS = ("fulfilment.arrived", "fulfilment.received", "fulfilment.closed")
_REFUNDS = ("order.refund_requested", "order.refunded")


def fulfilment_matches_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    issued = history.of("fulfilment.issued")
    if record.order.purchase_order != "".join(event.data["number"] for event in issued):
        yield "The order's purchase_order is not what its events record."
    if record.fulfilment != (_recorded(history) if issued else None):
        yield "The fulfilment is not what its events record."


def fulfilment_is_in_order(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    if history.of("fulfilment.issued") and record.order.state != "SETTLED":
        yield "A purchase order was issued for an order that did not settle."
    # Only a person's name has no colon.
    if any(":" in event.actor for event in history.of(*_RECEIPTS)):
        yield "The receipt of the goods was not recorded by a person."
    if any(event.actor != f"seller:{record.order.seller}" for event in history.of(*_REPLIES)):
        yield "A reply to the purchase order is not its seller's."
    if any(each.action in _ENDINGS for each in history.of(*{*_REPLIES, *_RECEIPTS})[:-1]):
        yield "The fulfilment changed after it had ended."


def shortfall_reproduces(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    """What was due back follows from the cart, the receipts and the refunds before it."""
    claims = {event.data["refund"]: event.data for event in history.of(*_REFUNDS)}
    for refund in record.refunds:
        stated = claims.get(refund.id, {})
        kept = {"lines": refund.lines, "returned": refund.returned, "restores": refund.restores}
        if any((stated.get(name) or None) != (value or None) for name, value in kept.items()):
            yield f"What refund {refund.id} is for is not what its events record."
    if _owed(history) < 0:
        yield "More went back to the mandate's budget than the missing goods were worth."
    for issued in history.of("fulfilment.issued"):
        goods = Goods.model_validate(issued.data["goods"])
        if not _are_the_cart(goods, history):
            yield "The purchase order's goods are not those of the cart."
        received = _received(history)
        if any(quantity < 0 for quantity in goods.missing(received).values()):
            yield "More was received than was ordered."
        for ending in history.of(*_ENDINGS):
            earlier = [claims[refund_id] for refund_id in ending.data.get("less", ())]
            refunded = sum(each["amount"] for each in earlier)
            returned = sum((Counter(each.get("returned", {})) for each in earlier), Counter[str]())
            due = goods.shortfall(received=received, returned=returned, refunded=refunded)
            recorded = ending.data.get("missing", {}), ending.data.get("shortfall", 0)
            missing = goods.missing(received)
            if recorded != (missing, min(due, record.order.total - refunded) if missing else 0):
                yield "What was due back for missing goods does not follow from the receipts."


def _are_the_cart(goods: Goods, history: History) -> bool:
    cart = history.decisions[0].facts.cart
    net: Counter[str] = Counter()
    for line in cart.lines:
        net[line.product_id] += line.quantity * line.unit_price
    taxes = [lot.amount - net[id] for id, lot in goods.lots.items()]
    units = {id: lot.quantity for id, lot in goods.lots.items()}
    expected = (cart.quantities(), cart.tax, cart.shipping)
    return (units, sum(taxes), goods.shipping) == expected and min(taxes) >= 0


def _recorded(history: History) -> FulfilmentRow:
    stages = history.of("fulfilment.accepted", "fulfilment.shipped", *_ENDINGS)
    issued, replies = history.of("fulfilment.issued")[0], history.of(*_REPLIES)
    sending = history.of("fulfilment.issued", "fulfilment.reissued", "fulfilment.sent")[-1]
    return FulfilmentRow(
        pay=issued.data["pay"],
        net_days=issued.data["net_days"],
        state=stages[-1].action.removeprefix("fulfilment.") if stages else "sent",
        issue=1 + len(history.of("fulfilment.reissued")),
        sent_at=sending.at if sending.action == "fulfilment.sent" else None,
        shipments=[
            {"lines": event.data["lines"], "tracking": event.data["tracking"]}
            for event in history.of("fulfilment.shipped")
        ],
        note=replies[-1].data["note"] if replies else "",
        received=_received(history),
        owed=_owed(history),
    )


def _received(history: History) -> dict[str, int]:
    arrivals = (Counter(event.data["lines"]) for event in history.of("fulfilment.arrived"))
    return dict(sum(arrivals, Counter()))


def _owed(history: History) -> int:
    return _sum(history.of(*_ENDINGS), "shortfall") - _sum(history.of("order.refunded"), "restores")


def _sum(events: list[Happened], name: str) -> int:
    return sum(event.data.get(name, 0) for event in events)
