"""What the database says of a quote and its parties, as facts. Read it under the wallet's lock."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from operator import itemgetter
from typing import Any

from pydantic_core import from_json

from kernel.calendar import period_at
from kernel.clock import from_micros
from kernel.formats import jws
from kernel.formats.claims import CounterClaims, MandateClaims, OfferClaims, OutsideQuoteClaims
from kernel.keys import Keyring, keyring
from kernel.models import Mandate
from kernel.models.cards import CARD_RAIL
from kernel.models.parties import read_terms
from kernel.models.wallets import read_policy
from kernel.rules.policy import Policy
from kernel.rules.v2.facts import (
    AddressFacts,
    AgentFacts,
    ErrandFacts,
    MandateFacts,
    ProductFacts,
    QuoteFacts,
    SellerFacts,
    WalletFacts,
)
from kernel.store.decision_query import Values, select_inputs, select_period, select_products
from kernel.terms import Cart, Constraints, SellerTerms
from marketplace.quantities import price_at

UNREVIEWED_WINDOW = timedelta(hours=24)


@dataclass(frozen=True)
class DecisionInputs:
    """A quote, and everything that bears on a new order for it."""

    wallet: WalletFacts
    agent: AgentFacts
    seller: SellerFacts
    errand: ErrandFacts
    ship_to: AddressFacts | None
    quote: QuoteFacts
    mandate: MandateFacts
    products: tuple[ProductFacts, ...]
    ring: Keyring
    policy: Policy
    policy_revision: int
    all_frozen: bool
    seller_terms: SellerTerms


def read_inputs(
    *,
    agent_id: str,
    quote_id: str,
    cart: Cart,
    now: datetime,
    key: str | None = None,
    order_id: str = "",
    period: date | None = None,
) -> DecisionInputs | None:
    """None if the agent has no such quote, or has used the idempotency key already.

    `order_id` names a waiting order, whose lines and claim on the quote are left out. It
    counts in the `period` in which it was placed.
    """
    first, *others = cart.quantities()
    found = select_inputs(
        agent=agent_id,
        quote=quote_id,
        product=first,
        key=key,
        order=order_id,
        now=now,
        day_ago=now - UNREVIEWED_WINDOW,
    )
    if found is None:
        return None
    products = [found["product"]] if found["product"]["id"] else []
    if others:
        products += select_products(others, errand=found["errand"]["id"], order=order_id)
    ring, setting = keyring(), found["setting"]
    terms, units = read_terms(setting["seller_terms"]), cart.quantities()
    shipping = terms.shipping_for(cart.goods_total(), found["wallet"]["currency"])
    inputs = DecisionInputs(
        wallet=_wallet(**found["wallet"]),
        agent=AgentFacts(**found["agent"]),
        seller=SellerFacts(
            **found["seller"],
            shipping=shipping,
            paid_on_receipt=terms.pay == "on-receipt",
            net_days=terms.net_days,
        ),
        errand=_errand(**found["errand"]),
        ship_to=_address(**found["address"]) if found["address"]["id"] else None,
        quote=_quote(**found["quote"]),
        mandate=_mandate(found, ring.origin, now, period),
        products=tuple(
            _product(terms, units[each["id"]], **each)
            for each in sorted(products, key=itemgetter("id"))
        ),
        ring=ring,
        policy=read_policy(setting["policy"]),
        policy_revision=setting["policy_revision"],
        all_frozen=bool(setting["all_frozen"]),
        seller_terms=terms,
    )
    return _from_the_catalog(inputs) if inputs.quote.kind == "signed" else _at_a_shop(inputs)


def _from_the_catalog(inputs: DecisionInputs) -> DecisionInputs:
    """Such a seller has no checkout to take a card, so a card wallet pays it like any wallet."""
    if inputs.wallet.rail != CARD_RAIL:
        return inputs
    return replace(inputs, wallet=inputs.wallet.model_copy(update={"rail": "wallet"}))


def _at_a_shop(inputs: DecisionInputs) -> DecisionInputs:
    """With no transcript or price list, the quote's token says what was asked for and claimed."""
    rail = CARD_RAIL if inputs.wallet.rail == CARD_RAIL else "wallet"
    inputs = replace(inputs, wallet=inputs.wallet.model_copy(update={"rail": rail, "payouts": ""}))
    try:
        claims = jws.read(inputs.quote.token, OutsideQuoteClaims)
    except jws.TokenError:  # GR-4 refuses it
        return inputs
    as_claimed = {
        line.product_id: {**dict(stated), "list_price": line.unit_price, "listed": True}
        for line in claims.lines
        if (stated := claims.stated.get(line.product_id))
    }
    return replace(
        inputs,
        quote=inputs.quote.model_copy(update={"offer": claims.offer}),
        products=tuple(each.model_copy(update=as_claimed.get(each.id)) for each in inputs.products),
    )


def _wallet(*, rules_off: str, **rest: Any) -> WalletFacts:
    return WalletFacts(rules_off=tuple(rules_off.split()), **rest)


def _errand(*, constraints: str, **rest: Any) -> ErrandFacts:
    return ErrandFacts(constraints=_constraints(constraints), **rest)


def _mandate(
    found: dict[str, Values], audience: str, now: datetime, period: date | None
) -> MandateFacts:
    terms, values = _terms(audience, **found["terms"]), found["mandate"]
    if terms.every and terms.time_zone:
        first_day = period or period_at(now, terms.every, terms.time_zone).first
        values |= _period(terms.jti, first_day, latest=found["period"])
    return MandateFacts(**values, terms=terms)


def _period(mandate_id: str, first_day: date, *, latest: Values) -> Values:
    """Only an order that waited into a later period, or a clock set back, costs a second read."""
    if latest["period"] == first_day:
        return latest
    is_earlier = latest["period"] is not None and first_day < latest["period"]
    stored = select_period(mandate_id, first_day) if is_earlier else None
    return stored or {"period": first_day, "committed": 0, "added": 0, "addition_token": ""}


def _address(*, id: str, text: str, hash: str) -> AddressFacts:
    """Hashed afresh, so that the rules judge the words that would go on the parcel."""
    return AddressFacts(id=id, hash=jws.digest(text) if text else hash, erased=not text)


def _quote(*, cart: str, offer_token: str, counter_token: str, **rest: Any) -> QuoteFacts:
    try:
        offer = jws.read(offer_token, OfferClaims).lines
        accepts = jws.read(counter_token, CounterClaims).reply == "accept"
    except jws.TokenError:  # a transcript that was tampered with asked for nothing
        offer, accepts = (), False
    return QuoteFacts(
        cart=Cart.model_validate_json(cart),
        transcript_hash=jws.digest(counter_token),
        offer=offer,
        accepts=accepts,
        **rest,
    )


def _product(
    terms: SellerTerms,
    quantity: int,
    *,
    attributes: str,
    checked_attributes: str,
    list_price: int,
    breaks: str,
    first_breaks: str | None,
    tax_rate: str | None,
    price_includes_tax: bool | None,
    **rest: Any,
) -> ProductFacts:
    rate, included = terms.tax_for(Decimal(tax_rate) if tax_rate else None, price_includes_tax)
    every_break = from_json(breaks) + from_json(first_breaks or "[]")
    return ProductFacts(
        attributes=from_json(attributes),
        checked_attributes=from_json(checked_attributes),
        list_price=price_at(quantity, list_price, every_break),
        tax_rate=rate,
        price_includes_tax=included,
        **rest,
    )


# Both are remembered by their whole content, so an edited row is read afresh.
_constraints = lru_cache(maxsize=256)(Constraints.model_validate_json)


@lru_cache(maxsize=256)
def _terms(audience: str, *, granted_at: int, expires_at: int, **rest: Any) -> MandateClaims:
    times = {"granted_at": from_micros(granted_at), "expires_at": from_micros(expires_at)}
    return Mandate(**times, **rest).claims(audience)
