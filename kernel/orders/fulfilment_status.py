"""How an order's goods stand, and on whose word. No sentence holds what a supplier typed."""

from datetime import datetime, timedelta
from typing import Literal

from django.db.models import Q, QuerySet
from pydantic import Field

from kernel import clock
from kernel.firewall import screen
from kernel.models import Fulfilment, Order
from kernel.money import format_amount
from kernel.terms import Record

Stage = Fulfilment.State

ANSWER_WITHIN = timedelta(days=3)
ARRIVE_WITHIN = timedelta(days=30)


class FulfilmentView(Record):
    state: Literal["sent", "accepted", "declined", "shipped", "received", "closed"]
    sent_at: datetime | None = Field(description="Null until the purchase order has gone out.")
    shipped: dict[str, int] = Field(description="Units by product id, on the supplier's word.")
    received: dict[str, int] = Field(description="Units by product id, on an operator's word.")
    tracking: str | None = Field(description="The supplier's text, through the firewall.")
    note: str | None = Field(description="The supplier's last words, through the firewall.")
    owed: int = Field(description="What the supplier has yet to pay back for missing goods.")


def fulfilment_view(order: Order) -> FulfilmentView | None:
    if (fulfilment := fulfilment_of(order)) is None:
        return None
    return FulfilmentView(
        state=fulfilment.state,
        sent_at=fulfilment.sent_at,
        shipped=fulfilment.shipped,
        received=fulfilment.received,
        tracking=screen(fulfilment.tracking).text or None,
        note=screen(fulfilment.note).text or None,
        owed=fulfilment.owed,
    )


def fulfilment_of(order: Order) -> Fulfilment | None:
    """Costs no query for an order without one. A row that has gone is the audit's to find."""
    return getattr(order, "fulfilment", None) if order.purchase_order else None


def fulfilment_sentence(order: Order) -> str:
    if (fulfilment := fulfilment_of(order)) is None:
        return ""
    ordered = sum(order.cart.quantities().values())
    shipped, received = sum(fulfilment.shipped.values()), sum(fulfilment.received.values())
    named = f"Purchase order {fulfilment.number}"
    sentences = [
        {
            Stage.SENT: f"{named} {'was sent' if fulfilment.sent_at else 'has not been sent'}.",
            Stage.ACCEPTED: f"{named} was accepted by the supplier.",
            Stage.SHIPPED: f"{named}: the supplier says that it shipped {shipped} of {ordered}.",
            Stage.RECEIVED: f"{named} was received in full.",
            Stage.DECLINED: f"{named} was declined by the supplier.",
            Stage.CLOSED: f"{named} was closed with {received} of {ordered} received.",
        }[Stage(fulfilment.state)]
    ]
    if fulfilment.open and received:
        sentences.append(f"Received so far: {received} of {ordered}.")
    if fulfilment.owed:
        owed = format_amount(fulfilment.owed, order.currency)
        sentences.append(f"The supplier owes {owed} for what did not come.")
    return " ".join(sentences)


def overdue_fulfilments() -> QuerySet[Fulfilment]:
    """Live orders that the supplier has not answered, or whose goods are long in coming."""
    now = clock.now()
    unanswered = Q(state=Stage.SENT, received={}, changed_at__lte=now - ANSWER_WITHIN)
    late = Q(state__in=Fulfilment.OPEN, changed_at__lte=now - ARRIVE_WITHIN)
    return Fulfilment.objects.filter(unanswered | late, order__sandbox=False)
