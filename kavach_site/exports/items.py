"""What one ledger entry was for. Its items always add up to it, to the minor unit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from kernel.models import Order, Refund
from kernel.orders.products import (
    UnreadableOrderError,
    order_included_taxes,
    order_line_taxes,
    order_products,
)
from kernel.terms import shares


@dataclass(frozen=True)
class Item:
    """One line of a purchase or, with negative figures, of a refund."""

    title: str
    net: int
    tax: int = 0
    shipping: int = 0
    # None where a refund gave back money and named no units.
    quantity: int | None = None
    product_id: str = ""
    sku: str = ""

    @property
    def gross(self) -> int:
        return self.net + self.tax + self.shipping


def purchase_items(order: Order, amount: int) -> list[Item]:
    return _fitted(_ordered(order), amount)


def refund_items(order: Order, amount: int, refund: Refund | None) -> list[Item]:
    """The lines that it names or, with none, every line in proportion."""
    items = _ordered(order)
    if goods := list(_named(items, Counter(refund.lines if refund else {}))):
        items = _with_shipping(goods, amount, at_most=order.cart.shipping)
    elif amount != order.charged:
        items = [replace(each, quantity=None) for each in items]
    return [_negated(each) for each in _fitted(items, amount) if each.gross]


def _ordered(order: Order) -> list[Item]:
    """Shipping is shared among the lines by value."""
    try:
        products = {each.id: each for each in order_products(order)}
        added, included = order_line_taxes(order), order_included_taxes(order)
    except UnreadableOrderError:  # the money moved all the same
        return [Item("Goods that cannot be read; replay the order", net=order.total)]
    lines = order.cart.lines
    shipping = shares(order.cart.shipping, [line.amount for line in lines])
    return [
        Item(
            title=products[line.product_id].title,
            net=line.amount - included[n],
            tax=added[n] + included[n],
            shipping=shipping[n],
            quantity=line.quantity,
            product_id=line.product_id,
            sku=products[line.product_id].sku,
        )
        for n, line in enumerate(lines)
    ]


def _named(items: list[Item], units: Counter[str]) -> Iterator[Item]:
    """These units with their tax, and no shipping."""
    for item in items:
        if item.quantity and (quantity := min(item.quantity, units[item.product_id])):
            units[item.product_id] -= quantity
            part = Fraction(quantity, item.quantity)
            gross, tax = round((item.net + item.tax) * part), round(item.tax * part)
            yield replace(item, net=gross - tax, tax=tax, shipping=0, quantity=quantity)


def _with_shipping(goods: list[Item], amount: int, *, at_most: int) -> list[Item]:
    """What the amount holds beyond the goods is shipping, unless it is only their rounding."""
    values = [each.gross for each in goods]
    beyond = amount - sum(values)
    shipping = min(beyond, at_most) if beyond > len(goods) else 0
    parts = zip(_fitted(goods, amount - shipping), shares(shipping, values), strict=True)
    return [replace(item, shipping=part) for item, part in parts]


def _fitted(items: list[Item], amount: int) -> list[Item]:
    """The same items, with every figure scaled so that they come to the amount."""
    figures = [figure for each in items for figure in (each.net, each.tax, each.shipping)]
    if sum(figures) == amount:
        return items
    parts = iter(shares(amount, figures))
    return [replace(each, net=next(parts), tax=next(parts), shipping=next(parts)) for each in items]


def _negated(item: Item) -> Item:
    quantity = item.quantity and -item.quantity
    return replace(item, net=-item.net, tax=-item.tax, shipping=-item.shipping, quantity=quantity)
