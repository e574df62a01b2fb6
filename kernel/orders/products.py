"""An order's goods as the catalog had them when it was placed, whatever has changed since."""

from collections.abc import Iterable
from contextlib import suppress

from kernel.audit.chains import chain_name
from kernel.errors import ConflictError
from kernel.models import Event, Order
from kernel.rules.current import Snapshot, added_tax_rates
from kernel.terms import tax_within

# An order's chain opens with `order.drafted`, and the first decision follows it.
_FIRST_DECISION = 2


class UnreadableOrderError(ConflictError):
    def __init__(self) -> None:
        message = "This order's record cannot be read. Have an auditor replay it."
        super().__init__("unreadable_order", message)


def order_products(order: Order) -> tuple[Snapshot, ...]:
    """As people were shown them or, where nobody was asked, as the rules saw them."""
    if shown := order.shown:
        return shown.products
    products_prefetch([order])
    if order.products is None:
        raise UnreadableOrderError
    return order.products


def order_line_taxes(order: Order) -> tuple[int, ...]:
    """The tax added to each of the cart's lines. They sum to the cart's `tax`."""
    return order.cart.line_taxes(added_tax_rates(order_products(order)))


def order_included_taxes(order: Order) -> tuple[int, ...]:
    """The tax inside each line's price, where prices include it. It is not in the cart's `tax`."""
    rates = {each.id: each.tax_rate for each in order_products(order) if each.price_includes_tax}
    return tuple(
        tax_within(line.amount, rates[line.product_id]) if line.product_id in rates else 0
        for line in order.cart.lines
    )


def products_prefetch(orders: Iterable[Order]) -> None:
    """One query for a whole list, after which `order_products` makes none."""
    unread = {
        chain_name("order", order.id): order
        for order in orders
        if order.products is None and not order.shown_json
    }
    for event in Event.objects.filter(chain__in=unread, seq=_FIRST_DECISION) if unread else ():
        with suppress(LookupError, TypeError, ValueError):  # one damaged record spoils no other
            unread[event.chain].products = tuple(
                Snapshot.model_validate(each, extra="ignore")
                for each in event.data["facts"]["products"]
            )
