"""Takes an errand to a UCP shop, and an operator to its checkout, through the kernel."""

from collections.abc import Sequence
from functools import partial

from django.conf import settings

from agents.suppliers.counterparty import SellerError
from agents.suppliers.ucp.identity import Identity
from agents.suppliers.ucp.session import RefusedError
from agents.suppliers.ucp.shop import UcpShop
from kernel import lookup
from kernel.access import Actor, Role, require_role
from kernel.errors import ConflictError
from kernel.models import Address, Agent, Errand, Order
from kernel.orders.rails import WALLET_RAIL
from kernel.rails import by_hand
from kernel.rails.stripe.entities import CardSecrets
from kernel.rails.stripe.issuing import card_reveal, order_to_pay_by_card
from kernel.services import shop_visits
from kernel.services.browsing import Listing, check_search
from kernel.services.keys import shop_request_key
from kernel.services.shop_visits import Observation, Shop, address_for_shop, shop_product_id
from kernel.services.transcripts import Heard
from kernel.terms import OfferLine
from marketplace.models import Seller


def ucp_identity() -> Identity:
    profiles_url = settings.KAVACH_UCP_PROFILES_URL or f"{settings.KAVACH_BASE_URL}/ucp"
    return Identity(shop_request_key(), profiles_url.rstrip("/"))


def shop_search(errand: Errand, shop: Shop, query: str, limit: int) -> list[Listing]:
    query = check_search(query, limit)
    try:
        goods = _ucp(shop, errand.ship_to).search(
            query, currency=errand.wallet.currency, limit=limit
        )
    except SellerError as fault:
        shop_visits.shop_fail(errand=errand, shop=shop, reason=str(fault))
        raise ConflictError("seller_failed", str(fault), "shop") from None
    return shop_visits.shop_search_record(
        errand=errand, shop=shop, query=query, goods=goods, limit=limit
    )


def shop_offer(errand: Errand, seller: Seller, lines: Sequence[OfferLine]) -> Heard:
    """A shop does not haggle, so it is told neither a bid nor a message."""
    shop = shop_visits.shop_of(errand, seller)
    quantities = shop_visits.shop_offer_open(errand, seller, lines)
    try:
        seen = _ucp(shop, errand.ship_to).quote(quantities, partial(shop_product_id, seller))
    except SellerError as fault:
        shop_visits.shop_fail(errand=errand, shop=shop, reason=str(fault))
        return Heard("decline", str(fault), failed=not isinstance(fault, RefusedError))
    return shop_visits.shop_quote_record(errand=errand, seller=seller, offer=lines, seen=seen)


def link_hand_over(*, actor: Actor, order_id: str) -> str:
    """Where to pay for any outside order. A shop's checkout is read again first."""
    require_role(actor, Role.OPERATOR)
    order = lookup.get(Order.objects.all(), order_id)
    if order.kind != "observed" or order.rail != WALLET_RAIL or by_hand.why_not_to_pay(order):
        return by_hand.order_hand_over(actor=actor, order_id=order_id)
    seen = _read_again(order)
    by_hand.order_hand_over(actor=actor, order_id=order_id, checkout=seen.cart, source=seen.source)
    return seen.url


def card_hand_over(*, agent: Agent, order_id: str) -> tuple[Order, str, CardSecrets]:
    """The order, where to pay it, and its card. A shop's checkout is read again first."""
    order = order_to_pay_by_card(agent=agent, order_id=order_id)
    if order.kind != "observed":
        return order, order.quote.url, card_reveal(agent=agent, order_id=order_id)
    seen = _read_again(order)
    card = card_reveal(agent=agent, order_id=order_id, checkout=seen.cart, source=seen.source)
    return order, seen.url, card


def _read_again(order: Order) -> Observation:
    shop, source = shop_visits.quote_origin(order.quote)
    last = by_hand.last_hand_over(order)
    try:
        return _ucp(shop, order.ship_to).read_again(
            source,
            last.data.get("source") if last else None,
            partial(shop_product_id, order.seller),
        )
    except SellerError as fault:
        message = f"The checkout could not be confirmed, so there is no link to pay at. {fault}"
        raise ConflictError("checkout_unread", message) from None


def _ucp(shop: Shop, address: Address | None) -> UcpShop:
    return UcpShop(shop, ucp_identity(), address_for_shop(address))
