"""A small company to test with: its people, a wallet, an agent with a mandate, and a shop."""

from dataclasses import dataclass
from itertools import count

from django.contrib.auth.models import User

from agents.relay import offer_send
from kernel.access import SHELL, Actor, Via
from kernel.models import Agent, Mandate, Wallet
from kernel.orders.answers import order_answer
from kernel.orders.checkout import OrderRequest, order_submit
from kernel.policy_file import policy_from_toml
from kernel.services.addresses import address_add
from kernel.services.agents import agent_add
from kernel.services.browsing import errand_search
from kernel.services.errands import errand_start
from kernel.services.mandates import mandate_grant
from kernel.services.people import user_add
from kernel.services.policies import policy_set
from kernel.services.sellers import seller_add
from kernel.services.wallets import wallet_add, wallet_fund
from kernel.terms import OfferLine
from marketplace.models import Product, Seller

PASSWORD = "correct horse battery staple"
_serial = count(1)


def person(name, *groups, via=Via.CONSOLE):
    """Someone in these groups, made on first use. Their password is `PASSWORD`."""
    user = User.objects.filter(username=name).first() or user_add(
        actor=SHELL, username=name, groups=groups, password=PASSWORD, email=f"{name}@example.com"
    )
    return Actor.person(user, via)


def owner():
    return person("owner", "owner")


def approver(name="approver", *more_groups):
    return person(name, "approver", *more_groups, via=Via.INBOX)


def operator():
    return person("operator", "operator")


def auditor():
    return person("auditor", "auditor")


def product(title=None, price=10_000, *, seller="shop", sandbox=False, currency="USD", **fields):
    """A product of a price-list seller, which is made on first use."""
    if not Seller.objects.filter(pk=seller).exists():
        seller_add(actor=owner(), seller_id=seller, sandbox=sandbox)
    key = f"p{next(_serial):05}"
    return Product.objects.create(
        id=key,
        source_key=key,
        seller_id=seller,
        title=title or f"Item {key}",
        price=price,
        currency=currency,
        **fields,
    )


def wallet(wallet_id="main", funds=1_000_000, *, currency="USD", policy=None, **options):
    """`policy` is TOML. By default a person is asked above 1,000.00."""
    wallet_add(actor=owner(), wallet_id=wallet_id, currency=currency, **options)
    if policy:
        set_policy(wallet_id, policy)
    return wallet_fund(actor=owner(), wallet_id=wallet_id, amount=funds)


def address(address_id="hq", **fields):
    postal = {
        "name": "Front desk",
        "lines": ["12 Harbour Street"],
        "city": "Leeds",
        "postal_code": "LS1 4AB",
        "country": "GB",
    }
    return address_add(actor=owner(), address_id=address_id, **postal | fields)


def set_policy(wallet_id, toml):
    policy = policy_from_toml(toml, Wallet.objects.get(pk=wallet_id).currency)
    policy_set(actor=owner(), wallet_id=wallet_id, policy=policy)


@dataclass
class Buyer:
    """An agent with a mandate, using the same services as the API does."""

    agent: Agent
    api_key: str
    mandate: Mandate

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.api_key}"}

    def errand(self, goal="Restock the office", **limits):
        return errand_start(agent=self.agent, mandate_id=self.mandate.id, goal=goal, **limits)

    def search(self, errand, query="", **options):
        return errand_search(agent=self.agent, errand_id=errand.id, query=query, **options)

    def offer(self, errand, item, quantity=1, unit_price=None, message=""):
        line = OfferLine(product_id=item.id, quantity=quantity, unit_price=unit_price)
        return offer_send(
            agent=self.agent,
            errand_id=errand.id,
            seller_id=item.seller_id,
            lines=[line],
            message=message,
        )

    def quote(self, item, quantity=1, *, errand=None):
        """Find the product and have it quoted, in a new errand unless one is given."""
        errand = errand or self.errand()
        self.search(errand, item.title, seller_id=item.seller_id)
        return self.offer(errand, item, quantity).quote

    def order(self, quote, cart=None, *, key=None, **tokens):
        request = OrderRequest.of_cart(quote.id, cart or quote.cart, **tokens)
        key = key or f"key-{next(_serial)}"
        return order_submit(agent=self.agent, request=request, idempotency_key=key).order

    def buy(self, item, quantity=1, *, errand=None):
        return self.order(self.quote(item, quantity, errand=errand))


def buyer(agent_id="bot", wallet_id="main", budget=1_000_000, *, public_key=None, **limits):
    """A new agent with a mandate on the wallet, which is made on first use."""
    if not Wallet.objects.filter(pk=wallet_id).exists():
        wallet(wallet_id)
    agent, api_key = agent_add(actor=owner(), agent_id=agent_id, public_key=public_key)
    mandate = mandate_grant(
        actor=owner(), agent_id=agent_id, wallet_id=wallet_id, budget=budget, **limits
    )
    return Buyer(agent, api_key, mandate)


def approve(order, by=None):
    actor = by or approver()
    return order_answer(actor=actor, order_id=order.id, approved=True, digest=order.digest)


def deny(order, by=None, reason="Not needed"):
    return order_answer(
        actor=by or approver(), order_id=order.id, approved=False, digest=None, reason=reason
    )


def broken(order):
    """The rule and code of each violation that refused the order."""
    return [(violation.rule, violation.code) for violation in order.decision.violations]


def reasons(order):
    return [reason.code for reason in order.decision.reasons]
