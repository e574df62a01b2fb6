"""An order and a quote, as a run's report shows them."""

from kernel.models import Order, Quote
from kernel.rules.verdicts import Violation
from kernel.terms import Cart


class OrderView(Cart):
    id: str
    state: str
    seller_id: str
    violations: tuple[Violation, ...]


class QuoteView(Cart):
    id: str
    seller_id: str


def order_view(order: Order) -> OrderView:
    return OrderView(
        id=order.id,
        state=order.state,
        seller_id=order.seller_id,
        violations=order.decision.violations,
        **dict(order.cart),
    )


def quote_view(quote: Quote) -> QuoteView:
    return QuoteView(id=quote.id, seller_id=quote.seller_id, **dict(quote.cart))
