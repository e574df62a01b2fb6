"""A checkout as one of Kavach's carts, once its sums have been done again."""

from collections.abc import Callable

from pydantic import ValidationError

from agents.suppliers.counterparty import SellerError
from agents.suppliers.ucp.shapes import Checkout, Item
from kernel.money import format_amount
from kernel.terms import Cart, Line


def cart_of(checkout: Checkout, product_id: Callable[[Item], str]) -> Cart:
    """Its total is the shop's. A cart has no place for discounts or fees, so a discount lowers
    the unit prices, and `shipping` is whatever is neither goods nor tax."""
    total = _checked_total(checkout)
    listed, discount = _at_list(checkout), _discount(checkout)
    tax = sum(_amounts(checkout, "tax"))
    try:
        lines = tuple(
            Line(
                product_id=product_id(line.item),
                quantity=line.quantity,
                unit_price=max(1, line.item.price * (listed - discount) // max(listed, 1)),
            )
            for line in checkout.line_items
        )
        shipping = total - tax - sum(line.amount for line in lines)
        return Cart(
            lines=lines, tax=tax, shipping=shipping, total=total, currency=checkout.currency
        )
    except ValidationError:
        raise SellerError("The shop's checkout is empty, has free goods or is too large.") from None


def notes_on(checkout: Checkout) -> list[str]:
    """Where the cart's parts are not the shop's own."""
    named = ("subtotal", "tax", "fulfillment", "total")
    fees = sum(
        each.amount for each in checkout.totals if each.type not in named and each.amount > 0
    )
    notes = {
        "The unit prices are after a discount of {}.": _discount(checkout),
        "The shipping includes {} of other charges.": fees,
    }
    return [
        note.format(format_amount(amount, checkout.currency))
        for note, amount in notes.items()
        if amount
    ]


def _checked_total(checkout: Checkout) -> int:
    if any(line.item.quantity_unit.scale for line in checkout.line_items):
        raise SellerError("The shop counts these goods in fractions, which Kavach cannot order.")
    totals, subtotals = _amounts(checkout, "total"), _amounts(checkout, "subtotal")
    parts = sum(each.amount for each in checkout.totals if each.type != "total")
    if totals != [parts] or len(subtotals) != 1 or subtotals[0] > _at_list(checkout):
        raise SellerError("The shop's totals do not add up.")
    return parts


def _discount(checkout: Checkout) -> int:
    """Some shops take the lines' own discounts off before the subtotal."""
    before_subtotal = _at_list(checkout) - sum(_amounts(checkout, "subtotal"))
    return before_subtotal - sum(each.amount for each in checkout.totals if each.amount < 0)


def _at_list(checkout: Checkout) -> int:
    return sum(line.item.price * line.quantity for line in checkout.line_items)


def _amounts(checkout: Checkout, kind: str) -> list[int]:
    return [each.amount for each in checkout.totals if each.type == kind]
