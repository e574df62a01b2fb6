"""What each kind of token says. Times are whole seconds since 1970, as in any JWT.

    mandate <-- cart <-- payment
                 |
    offer <-- counter <-- quote <-- bill request <-- bill

Each arrow is the hash of a token, so the payment commits to everything before it.
"""

from datetime import date
from typing import Annotated

from pydantic import Field, Strict

from kernel.formats.jws import Claims, TokenError, read
from kernel.terms import (
    AddressRef,
    Amount,
    Cart,
    Constraints,
    Currency,
    Every,
    OfferLine,
    OutsideKind,
    Record,
    Reply,
)

MAX_MESSAGE = 10_000
_LAST_SECOND = 253_402_300_799  # the end of the year 9999, where datetime ends

Seconds = Annotated[int, Strict(), Field(ge=0, le=_LAST_SECOND)]


class MandateClaims(Claims):
    """The intent, signed by the kernel for the person who granted it."""

    typ = "kavach-mandate+jwt"

    jti: str
    sub: str
    wallet: str
    granted_by: str
    currency: Currency
    budget: Amount
    per_order: Amount | None
    max_quantity: int | None
    constraints: Constraints
    iat: Seconds
    exp: Seconds
    # Claims that the first release lacked have defaults, so that its tokens still match their rows.
    ship_to: tuple[AddressRef, ...] = ()
    merchants: tuple[str, ...] = ()
    any_merchant: bool = False
    name: str | None = None
    # If it renews, `budget` is for each period of the calendar in this zone.
    every: Every | None = None
    time_zone: str | None = None
    cost_centre: str | None = None
    account: str | None = None


class AdditionClaims(Claims):
    """More budget for a mandate, signed by the kernel for the person who granted it."""

    typ = "kavach-addition+jwt"

    mandate_hash: str
    # The first day of the one period that it is for, if the mandate renews.
    period: date | None
    granted_by: str
    amount: Amount
    # With the earlier additions, so that a decision needs only the latest token.
    added: Amount
    added_by: tuple[str, ...]
    iat: Seconds

    @classmethod
    def people_in(cls, token: str) -> tuple[str, ...]:
        """Nobody, if there is no token. One that cannot be read is GR-4's to refuse."""
        try:
            return read(token, cls).added_by
        except TokenError:
            return ()


class OfferClaims(Claims):
    """The buyer's turn, signed by the kernel. It is all that the seller learns of the buyer."""

    typ = "kavach-offer+jwt"

    errand: str
    seller: str
    round: int
    prev: str | None
    currency: Currency
    lines: tuple[OfferLine, ...]
    message: str
    iat: Seconds


class CounterClaims(Claims):
    """The seller's turn. `prev` is the hash of the offer that it answers."""

    typ = "kavach-counter+jwt"

    errand: str
    seller: str
    prev: str
    reply: Reply
    message: str = Field("", max_length=MAX_MESSAGE)


class CartBearingClaims(Cart, Claims):
    model_config = Claims.model_config


class QuoteClaims(CartBearingClaims):
    """The seller's terms. `transcript_hash` is the hash of the counter that they came with."""

    typ = "kavach-quote+jwt"

    errand: str
    seller: str
    transcript_hash: str
    exp: Seconds


class StatedProduct(Record):
    """A claimed line, in the agent's words."""

    title: str
    url: str


class OutsideQuoteClaims(CartBearingClaims):
    """The kernel's note of terms that no seller signed. `kind` says whose word they are."""

    typ = "kavach-outside-quote+jwt"

    errand: str
    seller: str
    merchant: str
    kind: OutsideKind
    url: str
    offer: tuple[OfferLine, ...]
    # By product id, for a claim.
    stated: dict[str, StatedProduct]
    # Of the shop's reply, which the errand's log keeps, for an observed quote.
    source_hash: str | None
    iat: Seconds
    exp: Seconds


class BillRequestClaims(Claims):
    """Signed by the kernel. It carries the whole quote, so a seller need remember nothing."""

    typ = "kavach-bill-request+jwt"

    errand: str
    seller: str
    quote: str
    iat: Seconds


class BillClaims(CartBearingClaims):
    """What the seller asks for. `prev` is the hash of the request that it answers."""

    typ = "kavach-bill+jwt"

    errand: str
    seller: str
    prev: str


class CartClaims(CartBearingClaims):
    typ = "kavach-cart+jwt"

    sub: str
    mandate_hash: str
    quote_hash: str


class PaymentClaims(Claims):
    typ = "kavach-payment+jwt"

    sub: str
    cart_hash: str
    total: Amount
    currency: Currency


class ReceiptClaims(Claims):
    """The kernel's word that an order was paid, with its audit chain's head at that moment."""

    typ = "kavach-receipt+jwt"

    sub: str
    order: str
    seller: str
    total: Amount
    currency: Currency
    payment_hash: str
    rail: str
    sandbox: bool
    chain: str
    seq: int
    head: str
    iat: Seconds


class PurchaseLine(Record):
    product_id: str
    sku: str
    title: str
    # What one unit is, such as a case of 12, if the price list said.
    unit: str
    quantity: int
    unit_price: int
    tax: int
    # Inside the price, and so in neither `tax`.
    included_tax: int = 0


class PurchaseOrderClaims(Claims):
    """All that a supplier is told of a settled order: nothing of the agent, mandate or budget."""

    typ = "kavach-purchase-order+jwt"

    number: str
    # The same for a purchase that is retried after a restore, which gets a new number.
    purchase_id: str
    seller: str
    seller_name: str
    buyer: str
    quote_hash: str
    lines: tuple[PurchaseLine, ...]
    tax: int
    shipping: int
    total: Amount
    currency: Currency
    # As on a parcel. Empty if the order has no address, or it has been erased.
    ship_to: tuple[str, ...]
    pay: str
    net_days: int
    link: str
    iat: Seconds
