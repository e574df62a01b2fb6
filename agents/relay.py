"""Carries an agent's searches and offers to a seller, and its answers back, through the kernel."""

from collections.abc import Sequence

from agents import shops
from agents.suppliers.counterparty import Counterparty, SellerError
from agents.suppliers.hosted import HostedSeller
from agents.suppliers.registry import seller_for
from agents.suppliers.remote import RemoteSeller
from kernel.errors import InvalidError
from kernel.models import Agent
from kernel.services import bills, browsing, transcripts
from kernel.services.browsing import Listing
from kernel.services.errands import errand_get
from kernel.services.keys import hosted_seller_signer, key_origin
from kernel.services.merchants import is_merchant
from kernel.services.shop_visits import shop_named, shop_of
from kernel.services.transcripts import Heard
from kernel.terms import Cart, OfferLine
from marketplace.models import Seller


def search(
    *,
    agent: Agent,
    errand_id: str,
    query: str,
    seller_id: str | None = None,
    shop: str | None = None,
    limit: int = browsing.MAX_RESULTS,
) -> list[Listing]:
    """The catalog or else one UCP shop, named by its domain or its `seller_id`."""
    if shop and seller_id:
        raise InvalidError("invalid_field", "Give a shop or a seller_id, not both.", "shop")
    if shop:
        errand = errand_get(agent, errand_id)
        return shops.shop_search(errand, shop_named(errand, shop), query, limit)
    if seller_id and is_merchant(seller_id):
        errand = errand_get(agent, errand_id)
        seller = browsing.seller_get(errand, seller_id)
        return shops.shop_search(errand, shop_of(errand, seller), query, limit)
    return browsing.errand_search(
        agent=agent, errand_id=errand_id, query=query, seller_id=seller_id, limit=limit
    )


def offer_send(
    *, agent: Agent, errand_id: str, seller_id: str, lines: Sequence[OfferLine], message: str = ""
) -> Heard:
    """A seller that gives no valid answer has declined, and the message says why."""
    if is_merchant(seller_id):
        errand = errand_get(agent, errand_id)
        return shops.shop_offer(errand, browsing.seller_get(errand, seller_id), lines)
    exchange = transcripts.offer_record(
        agent=agent, errand_id=errand_id, seller_id=seller_id, lines=lines, message=message
    )
    try:
        signed = _counterparty(exchange.seller).answer(exchange)
    except SellerError as fault:
        return transcripts.exchange_fail(exchange=exchange, reason=str(fault))
    return transcripts.counter_record(
        exchange=exchange, counter_token=signed.counter, quote_token=signed.quote
    )


def bill_request(*, agent: Agent, quote_id: str) -> Cart:
    """What the seller now asks for. It need not be what was quoted."""
    request = bills.bill_open(agent=agent, quote_id=quote_id)
    try:
        token = _counterparty(request.quote.seller).bill(request)
    except SellerError as fault:
        bills.bill_fail(request=request, reason=str(fault))
    return bills.bill_record(request=request, token=token)


def _counterparty(seller: Seller) -> Counterparty:
    if seller.endpoint:
        return RemoteSeller(seller.endpoint)
    signer = hosted_seller_signer(seller.id)
    return HostedSeller(seller_for(seller), signer, audience=key_origin())
