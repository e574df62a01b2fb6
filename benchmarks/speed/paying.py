"""A large batch of payouts by bank file, and the statement that pays them."""

import json
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

from django.db import transaction
from stdnum import iban

from benchmarks.speed import catalog
from benchmarks.speed.company import STAFF, staff
from benchmarks.speed.figures import Figure, expect
from benchmarks.speed.lab import DATABASES, Lab, Site
from kernel import clock
from kernel.formats import jws
from kernel.formats.claims import CounterClaims, OfferClaims, QuoteClaims
from kernel.formats.events import canonical
from kernel.keys import keyring
from kernel.models import Errand, Exchange, Quote
from kernel.orders.checkout import OrderRequest, order_submit
from kernel.rules.policy import Limits, Policy, ReviewPolicy, Tier
from kernel.services.agents import agent_add
from kernel.services.bank_accounts import iban_account
from kernel.services.browsing import errand_search
from kernel.services.errands import errand_start
from kernel.services.keys import hosted_seller_signer
from kernel.services.mandates import mandate_grant
from kernel.services.payout_methods import wallet_set_payouts
from kernel.services.sellers import seller_update
from kernel.services.wallets import wallet_add, wallet_fund
from kernel.terms import Cart, Line, OfferLine
from kernel.text import new_id
from marketplace.models import Product
from tests.support.bank import PAYER, running_bank
from tests.support.processes import KAVACH

PAYOUTS = 5_000
_WALLET, _FUNDS = "euros", 10**10
_POLICY = Policy(
    review=ReviewPolicy(unreviewed_per_day=_FUNDS, tiers=(Tier(above=_FUNDS),)),
    limits=Limits(messages_per_seller=100),
)
# A child's peak memory starts from its parent's, so a small process stands between.
_METER = """
import resource, subprocess, sys, time
started = time.monotonic()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.monotonic() - started, used.ru_utime + used.ru_stime, peak / 1e6)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    rss_mb: float


def payouts_seconds(lab: Lab) -> Figure:
    costs = _costs(lab)
    notes = [f"{step}: {c.seconds:.1f} s, {c.cpu_seconds:.1f} of CPU" for step, c in costs.items()]
    return Figure(max(cost.seconds for cost in costs.values()), notes)


def payouts_rss_mb(lab: Lab) -> Figure:
    costs = _costs(lab)
    notes = [f"{step}: {cost.rss_mb:.0f} MB" for step, cost in costs.items()]
    return Figure(max(cost.rss_mb for cost in costs.values()), notes)


@cache
def _costs(lab: Lab) -> dict[str, Cost]:
    costs = {}
    for database in DATABASES:
        with lab.site(database) as site, running_bank() as bank:
            site.run(payouts_owe, PAYOUTS)
            file = site.installation.folder / "bank.xml"
            made, costs[f"{database}, batch"] = _metered(site, "batch", _WALLET, "-o", str(file))
            expect(made["count"] == PAYOUTS, f"The batch was {made}.")
            bank.behave("accept", balance=_FUNDS)
            bank.upload(file.read_bytes())
            bank.advance()
            file.write_bytes(max(bank.statements(), key=len))
            read, costs[f"{database}, statement"] = _metered(site, "import", str(file))
            expect(read["paid"] == PAYOUTS, f"The statement gave {read}.")
    return costs


def _metered(site: Site, *arguments: str) -> tuple[Any, Cost]:
    command = [*KAVACH, "payout", *arguments, "--as", STAFF, "--json"]
    output = subprocess.check_output(
        [sys.executable, "-c", _METER, *command], env=site.installation.env, text=True
    )
    reply, _, cost = output.strip().rpartition("\n")
    return json.loads(reply), Cost(*map(float, cost.split()))


def payouts_owe(how_many: int) -> None:
    """Orders that pass the real checkout, spread over every seller."""
    owner = staff()
    wallet_add(actor=owner, wallet_id=_WALLET, currency="EUR", policy=_POLICY)
    wallet_fund(actor=owner, wallet_id=_WALLET, amount=_FUNDS)
    wallet_set_payouts(
        actor=owner, wallet_id=_WALLET, method="bank", from_account=PAYER, from_name="ACME"
    )
    agent, _ = agent_add(actor=owner, agent_id=_WALLET)
    mandate = mandate_grant(actor=owner, agent_id=agent.id, wallet_id=_WALLET, budget=_FUNDS)
    catalog.catalog_grow(how_many)
    Product.objects.filter(seller__sandbox=False).update(currency="EUR")
    each = how_many // catalog.SELLERS
    for number in range(catalog.SELLERS):
        seller_id, digits = catalog.seller_id(number), f"37040044{number:010}"
        account = iban_account(f"DE{iban.calc_check_digits(f'DE00{digits}')}{digits}")
        seller_update(actor=owner, seller_id=seller_id, bank_account=account)
        errand = errand_start(agent=agent, mandate_id=mandate.id, goal="Restock the office")
        found = errand_search(
            agent=agent, errand_id=errand.id, seller_id=seller_id, query="", limit=each
        )
        products = Product.objects.filter(pk__in=[listing.id for listing in found])
        with transaction.atomic():
            for quote in _quotes(errand, seller_id, products):
                request = OrderRequest.of_cart(quote.id, quote.cart)
                order = order_submit(agent=agent, request=request, idempotency_key=quote.id).order
                expect(order.payout_state == "due", order.decision_json)


def _quotes(errand: Errand, seller_id: str, products: Iterable[Product]) -> list[Quote]:
    """At list price, written straight to their tables: negotiating costs far more than ordering."""
    ring, seller, now = keyring(), hosted_seller_signer(seller_id), clock.now()
    about: dict[str, Any] = {"aud": ring.origin, "errand": errand.id, "seller": seller_id}
    expires_at = now.replace(microsecond=0) + timedelta(days=7)
    exchanges, quotes = [], []
    for number, product in enumerate(products, 1):
        line = Line(product_id=product.id, quantity=1, unit_price=product.price)
        cart = Cart.of(line, currency="EUR")
        offer = ring.signer.sign(
            OfferClaims(
                **about,
                round=number,
                prev=None,
                currency="EUR",
                lines=(OfferLine(product_id=product.id, quantity=1),),
                message="",
                iat=int(now.timestamp()),
            )
        )
        counter = seller.sign(
            CounterClaims(**about, prev=jws.digest(offer), reply="accept", message="")
        )
        claims = QuoteClaims(
            **about,
            **dict(cart),
            transcript_hash=jws.digest(counter),
            exp=int(expires_at.timestamp()),
        )
        exchange = Exchange(
            errand=errand,
            seller_id=seller_id,
            round=number,
            offer_token=offer,
            counter_token=counter,
            seller_key=seller.public_key,
            created_at=now,
        )
        exchanges.append(exchange)
        quotes.append(
            Quote(
                id=new_id("quo"),
                exchange=exchange,
                errand=errand,
                seller_id=seller_id,
                token=seller.sign(claims),
                cart_json=canonical(cart),
                goods=jws.digest(canonical([cart.currency, cart.quantities()])),
                total=cart.total,
                expires_at=expires_at,
            )
        )
    Exchange.objects.bulk_create(exchanges)
    return Quote.objects.bulk_create(quotes)
