"""Checks on how a product is priced and counted."""

from decimal import Decimal
from itertools import pairwise

from kernel.errors import InvalidError
from kernel.terms import MAX_QUANTITY
from marketplace.models import Product
from marketplace.quantities import MAX_BREAKS


def check_pricing(product: Product) -> None:
    for name in ("min_quantity", "order_multiple"):
        if getattr(product, name) not in range(1, MAX_QUANTITY + 1):
            raise InvalidError(
                "invalid_quantity",
                f"The {name.replace('_', ' ')} must be a whole number from 1 to {MAX_QUANTITY:,}.",
                name,
            )
    for name in ("discount", "tax_rate"):
        if (percent := getattr(product, name)) is not None and not _is_percentage(percent):
            raise InvalidError(
                "invalid_percentage",
                f"The {name.replace('_', ' ')} must be from 0 to 100, with at most 4 decimals.",
                name,
            )
    steps = [(product.min_quantity, product.price)]
    steps += [(each["min_quantity"], each["price"]) for each in product.breaks]
    if len(product.breaks) > MAX_BREAKS or not all(
        fewer < more <= MAX_QUANTITY and dearer >= cheaper >= 1
        for (fewer, dearer), (more, cheaper) in pairwise(steps)
    ):
        raise InvalidError(
            "invalid_breaks",
            "Each quantity break must start above the minimum order and the break before it, and "
            f"cost no more than they do. There can be {MAX_BREAKS}.",
            "breaks",
        )


def _is_percentage(value: object) -> bool:
    if not isinstance(value, Decimal | int) or not Decimal(value).is_finite():
        return False
    return 0 <= value <= 100 and value == round(value, 4)
