"""How a product is priced and counted: the checks on that, and the words for it."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Protocol

from kernel.errors import InvalidError
from kernel.money import format_amount
from kernel.terms import MAX_QUANTITY, plain_number
from marketplace.models import Product
from marketplace.quantities import MAX_BREAKS, Break


class Priced(Protocol):
    """A product in the catalog, in a search's results or in a file."""

    @property
    def price(self) -> int: ...
    @property
    def unit(self) -> str: ...
    @property
    def currency(self) -> str: ...
    @property
    def min_quantity(self) -> int: ...
    @property
    def order_multiple(self) -> int: ...
    @property
    def breaks(self) -> Sequence[Break]: ...
    @property
    def discount(self) -> Decimal: ...
    @property
    def tax_rate(self) -> Decimal | None: ...
    @property
    def price_includes_tax(self) -> bool | None: ...


def price_in_words(product: Priced) -> str:
    price = format_amount(product.price, product.currency)
    return "; ".join(
        [f"{price} per {product.unit}" if product.unit else price, *pricing_notes(product)]
    )


def pricing_notes(product: Priced) -> Iterator[str]:
    """What its price alone does not say. None of it is the seller's text."""
    if product.min_quantity > 1:
        yield f"at least {product.min_quantity:,}"
    if product.order_multiple > 1:
        yield f"in multiples of {product.order_multiple:,}"
    for each in product.breaks:
        yield f"{format_amount(each['price'], product.currency)} each from {each['min_quantity']:,}"
    if product.discount:
        yield f"after {plain_number(product.discount)}% off"
    if product.tax_rate:
        how = {True: "including ", False: "plus ", None: ""}[product.price_includes_tax]
        yield f"{how}{plain_number(product.tax_rate)}% tax"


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
