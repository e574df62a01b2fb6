"""The kernel's side of a visit to a UCP shop: whether an errand may go, and what it read there.

The shop is called between an `_open` and its `_record`, outside any transaction.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.db import transaction

from kernel import clock
from kernel.access import Actor
from kernel.audit.chains import chain_name
from kernel.domains import check_host, check_merchant
from kernel.errors import ConflictError, ForbiddenError
from kernel.models import Address, Errand, Event, Quote
from kernel.orders.payable import authority_of
from kernel.rules.current import stops
from kernel.rules.wording import sentence
from kernel.services import browsing
from kernel.services.browsing import Listing
from kernel.services.errands import errand_note, operation, operation_check
from kernel.services.merchants import merchant_check, merchant_ensure, merchants
from kernel.services.outside_quotes import (
    check_room_for_quote,
    outside_quote_record,
    product_id_at,
    products_mirror,
)
from kernel.services.transcripts import Heard, check_offer, differences_from
from kernel.terms import Cart, OfferLine, PostalAddress, Record
from marketplace.models import Product, Seller
from marketplace.search import Found

MAX_MIRRORED = 50_000  # products of one merchant
_KEY = "ucp:"


@dataclass(frozen=True)
class Shop:
    merchant: str
    # Its profile is at `/.well-known/ucp` under this.
    url: str
    # An owner gave the address, so it may be private.
    registered: bool


class ShopGoods(Record):
    """Something that a shop's search returned. But for `item_id`, these are a product's fields."""

    item_id: str
    sku: str
    title: str
    description: str
    category: str
    attributes: dict[str, str]
    price: int
    currency: str
    unit: str
    order_multiple: int


@dataclass(frozen=True)
class Observation:
    """A checkout as Kavach read it."""

    cart: Cart
    url: str
    expires_at: datetime
    # JSON with the `shop`'s URL and its reply, which has lost the address.
    source: str
    # In Kavach's words.
    notes: tuple[str, ...]


def shop_named(errand: Errand, name: str) -> Shop:
    host = check_host(name, param="shop")
    domain = check_merchant(host, param="shop")
    known = merchants(sandbox=errand.wallet.sandbox).filter(domain=domain).first()
    return _admitted(errand, _shop(domain, known, f"https://{host}"), "shop")


def shop_of(errand: Errand, seller: Seller) -> Shop:
    """A merchant's shop may be on any of its hosts, and the errand's log says which."""
    searches = Event.objects.filter(
        chain=chain_name("errand", errand.id),
        action="errand.searched",
        body__contains=f'"seller":"{seller.id}","shop":',
    )
    last = searches.order_by("seq").last()
    url = last.data["shop"] if last else f"https://{seller.domain}"
    return _admitted(errand, _shop(seller.domain, seller, url), "seller_id")


def shop_product_id(seller: Seller, item_id: str) -> str:
    return product_id_at(seller, _KEY + item_id)


def shop_search_record(
    *, errand: Errand, shop: Shop, query: str, goods: Iterable[ShopGoods], limit: int
) -> list[Listing]:
    """Mirror those that meet the constraints, as the errand's candidates."""
    seller = merchant_ensure(
        actor=Actor.agent(errand.agent_id), domain=shop.merchant, sandbox=errand.wallet.sandbox
    )
    priced = (_product(seller, each) for each in goods if each.currency == errand.wallet.currency)
    allowed = {each.id: each for each in priced if browsing.meets_limits(errand, each)}
    products = list(islice(allowed.values(), limit))
    mirrored = Product.objects.filter(pk__in=[each.id for each in products])
    verdicts = dict(mirrored.values_list("id", "verdict"))
    for product in products:
        product.verdict = verdicts.get(product.id)
    _check_room(seller, new=len(products) - len(verdicts))
    with transaction.atomic():
        products_mirror(products, refresh=sorted(ShopGoods.model_fields.keys() - {"item_id"}))
    found = [Found(each, weak=False) for each in products]
    return browsing.search_record(errand, found, query=query, seller=seller.id, shop=shop.url)


def shop_offer_open(errand: Errand, seller: Seller, lines: Sequence[OfferLine]) -> dict[str, int]:
    """The units to ask for, by the shop's own ids."""
    check_offer(seller, lines)
    check_room_for_quote(errand)
    kept = Product.objects.in_bulk([line.product_id for line in lines])
    for product in kept.values():
        if not product.source_key.startswith(_KEY):
            message = f"{product.id} was only claimed; offer on one from a search of the shop."
            raise ConflictError("outside_merchant", message, "lines")
    return {kept[each.product_id].source_key.removeprefix(_KEY): each.quantity for each in lines}


def address_for_shop(address: Address | None) -> PostalAddress | None:
    if address and address.erased:
        raise ForbiddenError("address_erased", f"Address {address.id} was erased.", "ship_to")
    return address.postal if address else None


def shop_quote_record(
    *, errand: Errand, seller: Seller, offer: Sequence[OfferLine], seen: Observation
) -> Heard:
    with operation(errand):
        quote = outside_quote_record(
            errand=errand,
            seller=seller,
            kind="observed",
            cart=seen.cart,
            url=seen.url,
            offer=offer,
            expires_at=seen.expires_at,
            source=seen.source,
        )
    differences = differences_from(errand, offer, seen.cart, accepts=False)
    prices = {line.product_id: line.unit_price for line in seen.cart.lines}
    met = all(prices.get(line.product_id, 0) <= (line.unit_price or 0) for line in offer)
    return Heard(
        reply="accept" if met and not differences else "counter",
        message=" ".join([*differences, "These are the shop's fixed prices.", *seen.notes]),
        quote=quote,
        differences=differences,
    )


def shop_fail(*, errand: Errand, shop: Shop, reason: str) -> None:
    """A visit that brought nothing counts against GR-11 like any other."""
    with operation(errand):
        errand_note(errand, "errand.shop_failed", merchant=shop.merchant, reason=reason)


def quote_origin(quote: Quote) -> tuple[Shop, str]:
    """Where an observed quote was read, and the shop's reply."""
    noted = Event.objects.filter(
        chain=chain_name("errand", quote.errand_id),
        action="errand.observed",
        body__contains=f'"id":"{quote.id}"',
    )
    source = noted.get().data["source"]
    return _shop(quote.seller.domain, quote.seller, json.loads(source)["shop"]), source


def _shop(domain: str, seller: Seller | None, named: str) -> Shop:
    registered = seller.endpoint if seller else ""
    return Shop(domain, registered or named, registered=bool(registered))


def _admitted(errand: Errand, shop: Shop, param: str) -> Shop:
    """A visit tells the shop something, so a mandate that has ended makes none."""
    merchant_check(errand, shop.merchant, param=param)
    operation_check(errand)
    if "GR-5" in errand.rules:
        for stop in stops(authority_of(errand.mandate, clock.now())):
            raise ForbiddenError(stop.code, f"GR-5: {sentence(dict(stop))}")
    return shop


def _product(seller: Seller, goods: ShopGoods) -> Product:
    return Product(
        id=shop_product_id(seller, goods.item_id),
        seller=seller,
        source_key=_KEY + goods.item_id,
        **goods.model_dump(exclude={"item_id"}),
    )


def _check_room(seller: Seller, *, new: int) -> None:
    if new and seller.products.count() + new > MAX_MIRRORED:
        message = f"Kavach keeps {MAX_MIRRORED:,} products of one shop, and no more; make a claim."
        raise ForbiddenError("limit_reached", message, "shop")
