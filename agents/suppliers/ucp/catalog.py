"""Searching a shop. What is bought is a variant, so each variant is one of Kavach's products."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest

from pydantic import ValidationError

from agents.suppliers.ucp.identity import SEARCH
from agents.suppliers.ucp.session import Json, Session
from agents.suppliers.ucp.shapes import Description, Page, Product, Variant, read
from kernel.services.shop_visits import ShopGoods
from kernel.text import printable
from marketplace.readers import text as limits

MAX_PAGES = 3
MAX_VARIANTS = 50  # of one product
MAX_OPTIONS = 10  # of one variant
# What shops call the only variant of a product.
_UNNAMED = ("", "default", "default title")


async def search(
    session: Session, query: str, *, currency: str, country: str, limit: int
) -> Iterator[ShopGoods]:
    """Each product's best variant first, so that one product's sizes do not crowd out the rest."""
    session.require(SEARCH, "search")
    context = {"currency": currency} | ({"address_country": country} if country else {})
    products: list[object] = []
    paging: Json = {"limit": limit}
    for _ in range(MAX_PAGES):
        request = {"query": query, "context": context, "pagination": paging}
        page = read(Page, await session.call("search_catalog", request), "search result")
        products += page.products
        if len(products) >= limit or not (page.pagination.has_next_page and page.pagination.cursor):
            break
        paging = {"limit": limit, "cursor": page.pagination.cursor}
    in_turns = zip_longest(*map(_on_sale, products[:limit]))
    return (goods for turn in in_turns for goods in turn if goods)


def _on_sale(given: object) -> Iterator[ShopGoods]:
    """Leaves out what is sold out, free, sold in fractions of a unit, or faulty."""
    try:
        product = Product.model_validate(given)
    except ValidationError:
        return
    description = _text(product.description)
    for each in islice(product.variants, MAX_VARIANTS):
        with suppress(ValidationError):
            variant = Variant.model_validate(each)
            if variant.availability.available and not variant.quantity_unit.scale:
                yield _goods(product, variant, description)


def _goods(product: Product, variant: Variant, description: str) -> ShopGoods:
    title = f"{product.title}, {variant.title}"
    if variant.title.casefold() in _UNNAMED:
        title = product.title
    elif product.title.casefold() in variant.title.casefold():
        title = variant.title
    categories = [*variant.categories, *product.categories]
    # A public taxonomy's values can be bare numbers, which no mandate would name.
    named = (each.value for each in categories if not each.value.isdigit())
    return ShopGoods(
        item_id=variant.id,
        sku=_line(variant.sku),
        title=_line(title, limits.FIELD_LIMITS["title"]),
        description=description or _text(variant.description),
        category=_line(next(named, "")),
        attributes={
            name: _line(each.label)
            for each in variant.options[:MAX_OPTIONS]
            if (name := limits.attribute_name(each.name))
        },
        price=variant.price.amount,
        currency=variant.price.currency,
        unit=_line(variant.quantity_unit.display_text),
        order_multiple=variant.quantity_unit.increment,
    )


def _text(description: Description) -> str:
    text = description.plain or description.markdown or description.html
    return printable(limits.plain_text(text[: limits.MAX_DESCRIPTION]))


def _line(text: str, limit: int = limits.MAX_LABEL) -> str:
    return printable(" ".join(text[:limit].split()))
