"""An agent's own find on any web page. Kavach never fetches it, and vouches for none of it."""

import re
import unicodedata
from datetime import timedelta

from pydantic import Field

from kernel import clock
from kernel.access import Actor
from kernel.domains import MAX_URL, check_page
from kernel.errors import InvalidError
from kernel.formats import jws
from kernel.formats.claims import StatedProduct
from kernel.models import Agent, Quote
from kernel.money import format_amount
from kernel.services.errands import errand_get, operation
from kernel.services.merchants import merchant_check, merchant_ensure
from kernel.services.outside_quotes import outside_quote_record, product_id_at, products_mirror
from kernel.terms import (
    MAX_LINES,
    Amount,
    Cart,
    Charge,
    Currency,
    Line,
    OfferLine,
    Quantity,
    Record,
)
from kernel.text import check_line
from marketplace.models import Product, Seller

LIFETIME = timedelta(days=7)
MAX_TITLE = 500


class ClaimedLine(Record):
    title: str = Field(max_length=MAX_TITLE, description="With its size, colour or model.")
    quantity: Quantity
    unit_price: Amount
    url: str | None = Field(None, max_length=MAX_URL, description="Its own page, at the same shop.")


class Claim(Record):
    url: str = Field(max_length=MAX_URL, description="The https page at which to buy.")
    lines: tuple[ClaimedLine, ...] = Field(min_length=1, max_length=MAX_LINES)
    tax: Charge = 0
    shipping: Charge = 0
    total: Amount = Field(description="Lines, tax and shipping: the most that may be charged.")
    currency: Currency


def claim_record(*, agent: Agent, errand_id: str, claim: Claim) -> Quote:
    errand = errand_get(agent, errand_id)
    page = check_page(claim.url)
    merchant_check(errand, page.merchant)
    _check_sums(claim, errand.wallet.currency)
    stated = [_stated(line, page.merchant) for line in claim.lines]
    with operation(errand):
        seller = merchant_ensure(
            actor=Actor.agent(agent.id), domain=page.merchant, sandbox=errand.wallet.sandbox
        )
        products = _products(seller, claim, stated)
        products_mirror(products)
        lines = [
            Line(product_id=product.id, quantity=line.quantity, unit_price=line.unit_price)
            for product, line in zip(products, claim.lines, strict=True)
        ]
        return outside_quote_record(
            errand=errand,
            seller=seller,
            kind="claimed",
            cart=Cart.of(*lines, currency=claim.currency, tax=claim.tax, shipping=claim.shipping),
            url=page.url,
            offer=[OfferLine(**dict(line)) for line in lines],
            expires_at=clock.now() + LIFETIME,
            stated={product.id: each for product, each in zip(products, stated, strict=True)},
        )


def _check_sums(claim: Claim, currency: str) -> None:
    if claim.currency != currency:
        message = f"The claim is in {claim.currency} and the wallet holds {currency}."
        raise InvalidError("wrong_currency", message, "currency")
    goods = sum(line.quantity * line.unit_price for line in claim.lines)
    if claim.total != (computed := goods + claim.tax + claim.shipping):
        message = (
            f"The total is given as {format_amount(claim.total, currency)}, but the lines, tax and "
            f"shipping come to {format_amount(computed, currency)}. Where tax or shipping is not "
            "yet known, give the most that it could be."
        )
        raise InvalidError("wrong_total", message, "total")


def _stated(line: ClaimedLine, merchant: str) -> StatedProduct:
    page = check_page(line.url, param="lines") if line.url else None
    if page and page.merchant != merchant:
        message = f"A line is at {page.merchant} and the claim at {merchant}; claim each apart."
        raise InvalidError("mixed_merchants", message, "lines")
    title = check_line(line.title, param="title", limit=MAX_TITLE)
    return StatedProduct(title=title, url=page.url if page else "")


def _products(seller: Seller, claim: Claim, stated: list[StatedProduct]) -> list[Product]:
    """One for each line. They are unlisted, being nobody's catalog."""
    products: dict[str, Product] = {}
    for number, (line, each) in enumerate(zip(claim.lines, stated, strict=True)):
        key = f"claimed:{_goods_key(each.title)}"
        if key in products:
            key = f"{key}:{number}"
        products[key] = Product(
            id=product_id_at(seller, key),
            seller=seller,
            source_key=key,
            title=each.title,
            price=line.unit_price,
            currency=claim.currency,
            listed=False,
        )
    return list(products.values())


def _goods_key(title: str) -> str:
    """Titles with the same words are the same goods, whatever their order, case or punctuation."""
    plain = unicodedata.normalize("NFKC", title).casefold()
    visible = "".join(char for char in plain if unicodedata.category(char) != "Cf")
    return jws.digest(" ".join(sorted(re.findall(r"\w+", visible))) or visible)
