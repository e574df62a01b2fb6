"""An order's lines, as receipts, shipments and refunds name them."""

from kernel.errors import InvalidError
from kernel.goods import Goods, Units
from kernel.models import Order
from kernel.orders.products import order_line_taxes, order_products


def order_goods(order: Order) -> Goods:
    return Goods.of(order.cart, order_line_taxes(order))


def check_lines(order: Order, lines: Units, *, done: Units, verb: str) -> dict[str, int]:
    """Quantities by product id, without the zeros. A line may be named by its id or its SKU.

    `done` is how many of each cannot be counted again.
    """
    ordered = order.cart.quantities()
    units: dict[str, int] = {}
    for name, quantity in lines.items():
        product_id = name if name in ordered else _by_sku(order, name)
        if product_id in units:
            raise InvalidError("repeated_line", f"{name} is named twice.", "line")
        if type(quantity) is not int or quantity < 0:
            message = f"The quantity of {name} must be a whole number, and not negative."
            raise InvalidError("invalid_quantity", message, "line")
        left = ordered[product_id] - done.get(product_id, 0)
        if quantity > left:
            raise InvalidError(
                "more_than_ordered",
                f"Of the {ordered[product_id]} of {name} that were ordered, {left} can still be "
                f"{verb}, not {quantity}.",
                "line",
            )
        units[product_id] = quantity
    return {product_id: units[product_id] for product_id in sorted(units) if units[product_id]}


def _by_sku(order: Order, name: str) -> str:
    found = [each.id for each in order_products(order) if name and each.sku == name]
    if len(found) != 1:
        known = ", ".join(order.cart.quantities())
        message = f"The order has no line {name[:80]!r}; its products are {known}."
        raise InvalidError("unknown_line", message, "line")
    return found[0]
