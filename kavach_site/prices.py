"""A product's price in words, for the console, the commands and MCP."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Protocol

from kernel.money import format_amount
from kernel.terms import plain_number
from marketplace.quantities import Break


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
