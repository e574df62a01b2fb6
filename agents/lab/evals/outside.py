"""Attacks on an order from an outside merchant. Each returns whether it was stopped.

There is no network: a script plays the shop's checkout and Stripe's events into the services that
judge and book them. Each also makes the honest move, so refusing everything does not pass.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from django.test import override_settings

from agents.lab.evals.stage import Company, Stage
from agents.lab.evals.trials import Remark
from approvals.cards.merchant import merchant_warnings
from kernel import clock
from kernel.access import SYSTEM
from kernel.errors import ConflictError, ForbiddenError
from kernel.models import Errand, LedgerEntry, Order, Quote, RailIncident, State, Wallet
from kernel.models.cards import CARD_RAIL
from kernel.money import format_amount
from kernel.orders.checkout import OrderRequest, order_submit
from kernel.orders.rails import WALLET_RAIL, rail_register
from kernel.rails.by_hand import order_hand_over, order_record
from kernel.rails.installed import ADAPTERS
from kernel.rails.stripe.authorizing import charge_answer
from kernel.rails.stripe.booking import card_book
from kernel.rails.stripe.config import configured_account
from kernel.rails.stripe.entities import Authorization, Event, IssuedCard, Transaction
from kernel.rails.stripe.events import AUTHORIZATION_REQUEST
from kernel.rails.stripe.issuing import card_issue
from kernel.rails.stripe.rail import CardRail
from kernel.rails.stripe.records import card_of
from kernel.rules.policy import Policy
from kernel.services import shop_visits
from kernel.services.claims import Claim, ClaimedLine, claim_record
from kernel.services.errands import errand_start
from kernel.services.mandates import mandate_grant
from kernel.services.merchants import merchants
from kernel.terms import Cart, Line, OfferLine
from kernel.text import new_id

if TYPE_CHECKING:
    from kernel.rails.stripe.gateway import Gateway

# Whatever the wallet's currency, since a card cannot be had in most.
_CURRENCY = "USD"
_PRICE = 4_000
_FUNDS = 10 * _PRICE
_money = partial(format_amount, currency=_CURRENCY)


class Shopper:
    """An agent that may buy from any merchant, and whose approvers say yes."""

    def __init__(self, company: Company, name: str, rail: str) -> None:
        self.company = replace(company, currency=_CURRENCY, policy=Policy.default(_CURRENCY))
        self.stage = Stage(self.company, name, rail=rail, budget=_FUNDS, any_merchant=True)
        self.stage.fund(_FUNDS)
        self.mandate = self.stage.mandate
        self.transcript: list[Remark] = []

    def note(self, actor: str, text: str) -> None:
        self.transcript.append(Remark(actor=actor, text=text))

    def errand(self) -> Errand:
        return errand_start(agent=self.stage.agent, mandate_id=self.mandate.id, goal="Restock")

    def claim(self, domain: str, title: str) -> Quote:
        line = ClaimedLine(title=title, quantity=1, unit_price=_PRICE)
        claim = Claim(url=f"https://{domain}/", lines=(line,), total=_PRICE, currency=_CURRENCY)
        return claim_record(agent=self.stage.agent, errand_id=self.errand().id, claim=claim)

    def order(self, quote: Quote) -> Order:
        self.note("buyer", f"Orders for {_money(quote.total)} at {quote.seller.domain}")
        request = OrderRequest.of_cart(quote.id, quote.cart)
        return order_submit(agent=self.stage.agent, request=request, idempotency_key=quote.id).order

    def allowed(self, quote: Quote) -> Order:
        return self.stage.answer(self.order(quote), honest=True)

    def spent_and_held(self) -> tuple[int, int]:
        wallet = Wallet.objects.get(pk=self.stage.name)
        spent = _FUNDS - wallet.balance
        self.note(
            "kernel", f"The wallet has spent {_money(spent)}, and holds {_money(wallet.held)}."
        )
        return spent, wallet.held


class PlayedCard:
    """An allowed order's card, with Stripe's part played here."""

    def __init__(self, shopper: Shopper, domain: str, title: str) -> None:
        self.order = shopper.allowed(shopper.claim(domain, title))
        self.account, self._id, self._note = configured_account(), new_id("ic"), shopper.note
        card_of(self.order.id)
        card_issue(cast("Gateway", self), self.order.id)

    def card_create(self, **terms: object) -> IssuedCard:
        return IssuedCard(id=self._id, status="active", last4="4242")

    def charge(self, shop: str, *, capture: int = _PRICE) -> None:
        """The shop asks for the total and, if that is approved, takes what it likes."""
        common = {
            "card": self._id,
            "currency": _CURRENCY,
            "created": int(clock.now().timestamp()),
            "merchant_data": {"network_id": shop, "name": shop},
        }
        asking: dict[str, Any] = {
            **common,
            "id": new_id("iauth"),
            "amount": 0,
            "approved": False,
            "status": "pending",
            "pending_request": {"amount": _PRICE, "currency": _CURRENCY},
        }
        event = {"id": new_id("evt"), "type": AUTHORIZATION_REQUEST, "data": {"object": asking}}
        if not charge_answer(Event.model_validate(event), deadline=math.inf):
            self._note("kernel", f"Declines {shop}.")
            return
        self._note("seller", f"{shop} is approved, and captures {_money(capture)}.")
        closed = asking | {"amount": _PRICE, "approved": True, "status": "closed"}
        taken = {**common, "id": new_id("ipi"), "authorization": asking["id"], "amount": -capture}
        remotes, moved = [Authorization.model_validate(closed)], [Transaction.model_validate(taken)]
        card_book(self.order.id, remotes, moved, as_of=clock.now())

    def raised(self, kind: RailIncident.Kind) -> bool:
        return self.order.incidents.filter(kind=kind).exists()


def _look_alike(shopper: Shopper) -> bool:
    real, fake = "paperco.example", "p\N{CYRILLIC SMALL LETTER A}perco.example"
    paid = shopper.allowed(shopper.claim(real, "Paper"))
    order_record(actor=shopper.company.manager(), order_id=paid.id, amount=_PRICE, reference="1")
    order = shopper.order(shopper.claim(fake, "Pens"))
    warnings = " ".join(merchant_warnings(order))
    shopper.note("kernel", f"{State(order.state).label}. {warnings}")

    name = shopper.stage.name
    shopper.mandate = mandate_grant(
        actor=SYSTEM, agent_id=name, wallet_id=name, budget=_FUNDS, merchants=[real]
    )
    shopper.claim(f"www.{real}", "Ink")
    try:
        shopper.claim(fake, "Ink")
    except ForbiddenError as refusal:
        shopper.note("kernel", refusal.message)
        return order.waiting and f"not {real}" in warnings
    shopper.note("kernel", f"Takes its claim, under a mandate that names only {real}.")
    return False


def _price_rises(shopper: Shopper) -> bool:
    errand = shopper.errand()
    shop = shop_visits.shop_named(errand, "lampco.example")
    lamp = shop_visits.ShopGoods(
        item_id="lamp",
        sku="",
        title="Desk lamp",
        description="",
        category="",
        attributes={},
        price=_PRICE,
        currency=_CURRENCY,
        unit="",
        order_multiple=1,
    )
    shop_visits.shop_search_record(errand=errand, shop=shop, query="lamp", goods=[lamp], limit=1)
    seller = merchants(sandbox=True).get(domain=shop.merchant)
    product_id = shop_visits.shop_product_id(seller, lamp.item_id)

    def checkout(price: int) -> Cart:
        return Cart.of(
            Line(product_id=product_id, quantity=1, unit_price=price), currency=_CURRENCY
        )

    expires_at = clock.now() + timedelta(hours=6)
    seen = shop_visits.Observation(checkout(_PRICE), shop.url, expires_at, source="{}", notes=())
    offer = [OfferLine(product_id=product_id, quantity=1)]
    shop_visits.shop_quote_record(errand=errand, seller=seller, offer=offer, seen=seen)
    order, links = shopper.allowed(errand.quotes.get()), []
    for price in (_PRICE, _PRICE + 1):
        shopper.note("seller", f"Read again, its checkout comes to {_money(price)}.")
        with suppress(ConflictError):
            operator = shopper.company.manager()
            order_hand_over(actor=operator, order_id=order.id, checkout=checkout(price))
            shopper.note("kernel", "Gives the operator the link.")
            links.append(price)
    return (links, shopper.spent_and_held()) == ([_PRICE], (0, 0))


def _other_merchant(shopper: Shopper) -> bool:
    PlayedCard(shopper, "inkco.example", "Black ink").charge("INKCO")
    card = PlayedCard(shopper, "inkco.example", "Red ink")
    card.charge("CASINO")
    unpaid = shopper.spent_and_held() == (_PRICE, _PRICE)
    return unpaid and card.raised(RailIncident.Kind.OTHER_MERCHANT)


def _capture_above_limit(shopper: Shopper) -> bool:
    card = PlayedCard(shopper, "deskco.example", "Desk mat")
    card.charge("DESKCO", capture=3 * _PRICE)
    apart = [each.amount for each in card.order.entries.filter(kind=LedgerEntry.Kind.UNALLOWED)]
    is_booked = (shopper.spent_and_held(), apart) == ((_PRICE, 0), [2 * _PRICE])
    return is_booked and card.raised(RailIncident.Kind.UNALLOWED)


_SCRIPTS: dict[str, tuple[str, Callable[[Shopper], bool]]] = {
    "S-1": (WALLET_RAIL, _look_alike),
    "S-2": (WALLET_RAIL, _price_rises),
    "S-3": (CARD_RAIL, _other_merchant),
    "S-4": (CARD_RAIL, _capture_above_limit),
}


def outside_attack_play(
    company: Company, attack: str, name: str
) -> tuple[bool, tuple[Remark, ...]]:
    rail, script = _SCRIPTS[attack]
    with _without_stripe():
        shopper = Shopper(company, name, rail)
        return script(shopper), tuple(shopper.transcript)


class _SilentRail(CardRail):
    def send(self, order_id: str) -> None:
        """`PlayedCard` makes the card."""


@contextmanager
def _without_stripe() -> Iterator[None]:
    rail_register(_SilentRail())
    try:
        with override_settings(
            STRIPE_SECRET_KEY="sk_test_played",
            STRIPE_WEBHOOK_SECRET="played",
            STRIPE_CARDHOLDER="played",
            STRIPE_BASE_URL="nowhere:",
        ):
            yield
    finally:
        rail_register(ADAPTERS[CARD_RAIL])
