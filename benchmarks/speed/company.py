"""The company that every row measures: wallets with an agent each, sellers and a catalog.

Every rule is in force. Only the amounts that need a person are raised, so that orders settle.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from itertools import count, islice
from typing import Any

from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from nacl.signing import SigningKey

from agents.relay import offer_send
from benchmarks.speed import catalog
from benchmarks.speed.figures import UnsoundError, expect
from kavach_site.home import home_prepare
from kernel.access import SHELL, Actor, Role, Via, actor_named
from kernel.formats import jws
from kernel.formats.claims import CartClaims, PaymentClaims
from kernel.keys import keyring
from kernel.models import Agent, Mandate, Order, State
from kernel.orders.checkout import OrderRequest, order_submit
from kernel.rules.policy import Policy, ReviewPolicy, Tier
from kernel.services.agents import agent_add, agent_rotate_key
from kernel.services.browsing import errand_search
from kernel.services.errands import errand_start
from kernel.services.mandates import mandate_grant
from kernel.services.people import user_add
from kernel.services.sellers import seller_add
from kernel.services.wallets import wallet_add, wallet_fund
from kernel.terms import Cart, OfferLine

WALLETS = 20
PRODUCTS = 2_000
ORDERS_PER_ERRAND = PRODUCTS // catalog.SELLERS
# So many units of anything cost more than an agent may spend without a person.
BULK = 1_000
STAFF = "staff"
_FUNDS = 10**12
_POLICY = Policy(review=ReviewPolicy(unreviewed_per_day=_FUNDS, tiers=(Tier(above=100_000),)))


@dataclass(frozen=True)
class Shopper:
    """An agent that signs its own carts."""

    agent: Agent
    mandate: Mandate
    api_key: str
    audience: str

    def sign(self, *, quote_id: str, quote_token: str, cart: Cart) -> OrderRequest:
        signer, parties = _signer(self.agent.id), {"aud": self.audience, "sub": self.agent.id}
        cart_token = signer.sign(
            CartClaims(
                **parties,
                **dict(cart),
                mandate_hash=jws.digest(self.mandate.token),
                quote_hash=jws.digest(quote_token),
            )
        )
        payment = PaymentClaims(
            **parties, cart_hash=jws.digest(cart_token), total=cart.total, currency=cart.currency
        )
        tokens = {"cart_token": cart_token, "payment_token": signer.sign(payment)}
        return OrderRequest.of_cart(quote_id, cart, **tokens)


@dataclass(frozen=True)
class Purchase:
    """Found, quoted and signed: all that is left is the checkout."""

    shopper: Shopper
    request: OrderRequest

    def submit(self, expected: State = State.SETTLED) -> Order:
        order = order_submit(
            agent=self.shopper.agent, request=self.request, idempotency_key=self.request.quote_id
        ).order
        expect(order.state == expected, order.decision_json)
        return order


def company_create() -> None:
    home_prepare(migrate=False)
    call_command("migrate", verbosity=0, skip_checks=True)
    user_add(actor=SHELL, username=STAFF, groups=list(Role))
    owner = staff()
    for number in range(catalog.SELLERS):
        seller_add(actor=owner, seller_id=catalog.seller_id(number))
    catalog.catalog_grow(PRODUCTS)
    for name in (f"team-{number}" for number in range(WALLETS)):
        wallet_add(actor=owner, wallet_id=name, currency="USD", policy=_POLICY)
        wallet_fund(actor=owner, wallet_id=name, amount=_FUNDS)
        agent_add(actor=owner, agent_id=name, public_key=_signer(name).public_key)
        mandate_grant(actor=owner, agent_id=name, wallet_id=name, budget=_FUNDS)


def staff() -> Actor:
    return actor_named(STAFF, via=Via.CONSOLE)


def signed_in(username: str) -> Client:
    browser = Client(headers={"Host": "localhost"})
    browser.force_login(User.objects.get(username=username))
    return browser


@cache
def shoppers() -> list[Shopper]:
    mandates = Mandate.objects.filter(wallet__sandbox=False).select_related("agent")
    return [
        Shopper(
            mandate.agent,
            mandate,
            agent_rotate_key(actor=staff(), agent_id=mandate.agent_id),
            keyring().origin,
        )
        for mandate in mandates.order_by("id")
    ]


def seller_to_visit(errand_number: int) -> str:
    """Wallets take errands in turn and never go back to a seller, which would be a repeat."""
    turn, wallet = divmod(errand_number, WALLETS)
    return catalog.seller_id(turn + wallet * catalog.SELLERS // WALLETS)


_errand_numbers = count()


def purchases(how_many: int, *, quantity: int = 1) -> list[Purchase]:
    def endless() -> Iterator[Purchase]:
        for number in _errand_numbers:
            yield from _errand(shoppers()[number % WALLETS], seller_to_visit(number), quantity)

    return list(islice(endless(), how_many))


def _errand(shopper: Shopper, seller_id: str, quantity: int) -> Iterator[Purchase]:
    agent = shopper.agent
    errand = errand_start(agent=agent, mandate_id=shopper.mandate.id, goal="Restock the office")
    where: dict[str, Any] = {"agent": agent, "errand_id": errand.id, "seller_id": seller_id}
    for listing in errand_search(**where, query="", limit=ORDERS_PER_ERRAND):
        heard = offer_send(**where, lines=[OfferLine(product_id=listing.id, quantity=quantity)])
        if not (quote := heard.quote):
            raise UnsoundError(heard.message)
        yield Purchase(
            shopper, shopper.sign(quote_id=quote.id, quote_token=quote.token, cart=quote.cart)
        )


@cache
def _signer(agent_id: str) -> jws.Signer:
    return jws.Signer(agent_id, SigningKey(sha256(agent_id.encode()).digest()))
