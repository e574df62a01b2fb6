"""The terms of a purchase, as agents and sellers state them and as the kernel records them."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, Strict

from kernel.money import MAX_AMOUNT, decimals_of
from kernel.text import ID_PATTERN
from marketplace.bounds import MAX_QUANTITY as MAX_QUANTITY

MAX_LINES = 100

Id = Annotated[str, Field(pattern=ID_PATTERN)]
Decimals = Annotated[int, Field(description="How many of the currency's digits are minor.")]
Amount = Annotated[int, Strict(), Field(ge=1, le=MAX_AMOUNT)]
Charge = Annotated[int, Strict(), Field(ge=0, le=MAX_AMOUNT)]
Quantity = Annotated[int, Strict(), Field(ge=1, le=MAX_QUANTITY)]
# Dumped as text, so that a record's dump is JSON as it stands.
Percent = Annotated[Decimal, PlainSerializer(str, return_type=str)]
Currency = Annotated[str, Field(pattern=r"^[A-Z]{3}$")]
Every = Literal["week", "month", "quarter"]
Reply = Literal["accept", "counter", "decline"]
# Who vouches for a quote: the seller's key, Kavach, which read it at a shop, or only the agent.
OutsideKind = Literal["observed", "claimed"]
QuoteKind = Literal["signed", "observed", "claimed"]


class Record(BaseModel):
    """An immutable value that has no field but those it declares."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class OfferLine(Record):
    product_id: Id
    quantity: Quantity
    unit_price: Amount | None = Field(None, description="Leave it out to ask for a quote.")


class Line(Record):
    product_id: Id
    quantity: Quantity
    unit_price: Amount

    @property
    def amount(self) -> int:
        return self.quantity * self.unit_price


def plain_number(value: Decimal) -> Decimal:
    """`18`, however a database or a person padded it."""
    return Decimal(f"{Decimal(value).normalize():f}")


def tax_on(amount: int, rate: Decimal) -> int:
    """The tax to add to an amount at a rate in percent, rounded half up."""
    return int(amount * Fraction(rate) / 100 + Fraction(1, 2))


def tax_within(amount: int, rate: Decimal) -> int:
    """The tax that an amount already includes, rounded half up."""
    return int(amount * Fraction(rate) / (100 + Fraction(rate)) + Fraction(1, 2))


def shares(amount: int, weights: Sequence[int]) -> tuple[int, ...]:
    """Whole parts that sum to the amount, each less than one away from its exact share."""
    whole = sum(weights)
    edges = (amount * so_far // whole for so_far in accumulate(weights, initial=0))
    return tuple(end - start for start, end in pairwise(edges))


class Cart(Record):
    """What is bought and for how much. Its `total` is a claim until GR-6 has checked it."""

    lines: tuple[Line, ...] = Field(min_length=1, max_length=MAX_LINES)
    tax: Charge = 0
    shipping: Charge = 0
    total: Amount
    currency: Currency

    @classmethod
    def of(cls, *lines: Line, currency: str, tax: int = 0, shipping: int = 0) -> "Cart":
        total = sum(line.quantity * line.unit_price for line in lines) + tax + shipping
        return cls(lines=lines, tax=tax, shipping=shipping, total=total, currency=currency)

    def goods_total(self) -> int:
        return sum(line.amount for line in self.lines)

    def computed_total(self) -> int:
        return self.goods_total() + self.tax + self.shipping

    def taxes_at(self, rates: Mapping[str, Decimal]) -> tuple[int, ...]:
        """What each line's tax would be at these rates, which are by product id."""
        return tuple(
            tax_on(line.amount, rates.get(line.product_id, Decimal(0))) for line in self.lines
        )

    def line_taxes(self, rates: Mapping[str, Decimal] | None = None) -> tuple[int, ...]:
        """Each line's part of `tax`: by the products' rates or, with none, by value.

        A cart states only the sum. For an order, call `kernel.orders.products.order_line_taxes`,
        which knows the rates that it was decided on.
        """
        due = self.taxes_at(rates or {})
        return shares(self.tax, due if any(due) else [line.amount for line in self.lines])

    def quantities(self) -> dict[str, int]:
        """Units of each product, by ascending id: the order in which products are locked."""
        units = dict.fromkeys(sorted(line.product_id for line in self.lines), 0)
        for line in self.lines:
            units[line.product_id] += line.quantity
        return units

    def bare(self) -> "Cart":
        """The cart alone, out of a request or a token that carries more."""
        return Cart(**{name: getattr(self, name) for name in Cart.model_fields})


class Constraints(Record):
    """What may be bought. A limit left empty does not restrict."""

    categories: tuple[str, ...] = ()
    sellers: tuple[str, ...] = ()
    require: dict[str, str] = {}
    checked_only: bool = False


class AddressRef(Record):
    """An address as tokens and the log name it, with none of its words."""

    id: str
    hash: str


class PostalAddress(Record):
    name: str
    lines: tuple[str, ...]
    city: str
    region: str
    postal_code: str
    country: str

    def label(self) -> list[str]:
        place = " ".join(filter(None, [self.city, self.region, self.postal_code]))
        return [self.name, *self.lines, place, self.country]


# A seller has no currency of its own, so these are in whole units of its quote's: 4.95.
_Price = Annotated[Decimal, Field(ge=0, max_digits=16, decimal_places=4)]


class SellerTerms(Record):
    """What staff have agreed with a supplier. Nothing that the supplier sends changes them."""

    legal_name: str = ""
    email: str = ""
    # Its own service takes purchase orders, in place of mail.
    order_messages: bool = False
    tax_rate: Decimal = Field(Decimal(0), ge=0, le=100, decimal_places=4)
    prices_include_tax: bool = False
    shipping: _Price = Decimal(0)
    free_shipping_above: _Price | None = None
    pay: Literal["on-order", "on-receipt"] = "on-order"
    net_days: int = Field(0, ge=0, le=365)

    def tax_for(self, rate: Decimal | None, included: bool | None) -> tuple[Decimal, bool]:
        """A product's rate, and whether its price includes that. What it states itself wins."""
        rate = self.tax_rate if rate is None else rate
        return plain_number(rate), self.prices_include_tax if included is None else included

    def shipping_for(self, goods: int, currency: str) -> int:
        """For goods of this value, both in minor units. A fraction of one is not charged."""
        decimals, free_above = decimals_of(currency), self.free_shipping_above
        is_free = free_above is not None and goods > free_above.scaleb(decimals)
        return 0 if is_free else int(self.shipping.scaleb(decimals))

    def shipping_fits(self, currency: str) -> bool:
        """4.95 is no amount of yen."""
        return self.shipping.scaleb(decimals_of(currency)) % 1 == 0
