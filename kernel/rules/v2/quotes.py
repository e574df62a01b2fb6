"""GR-9: the agent pays what the seller signed, and no more than the seller's best."""

from collections.abc import Iterator

from kernel.formats import jws
from kernel.formats.claims import QuoteClaims
from kernel.rules.v2.facts import Facts
from kernel.rules.v2.policy import Policy
from kernel.rules.v2.verdicts import Finding, finding
from kernel.terms import Cart


def as_quoted(facts: Facts, policy: Policy) -> Iterator[Finding]:
    """GR-9"""
    cart, quote, currency = facts.cart, facts.quote, facts.quote.cart.currency
    if _terms(cart) != _terms(quote.cart):
        currencies = {"cart_currency": cart.currency, "currency": currency}
        yield finding("GR-9", "cart_differs_from_quote", cart.total, quote.cart.total, **currencies)
    yield from unclaimed(facts, rule="GR-9")
    if quote.kind == "signed":
        yield from _best_of_this_talk(facts)


def _best_of_this_talk(facts: Facts) -> Iterator[Finding]:
    """An outside merchant has no transcript, and its earlier prices do not bind it."""
    quote, currency = facts.quote, facts.quote.cart.currency
    claims = jws.read(quote.token, QuoteClaims)
    if (claims.errand, claims.transcript_hash) != (facts.errand.id, quote.transcript_hash):
        yield finding(
            "GR-9", "quote_not_from_transcript", claims.transcript_hash, quote.transcript_hash
        )
    if quote.lowest_rival is not None and quote.lowest_rival < quote.cart.total:
        yield finding(
            "GR-9", "cheaper_quote_open", quote.cart.total, quote.lowest_rival, currency=currency
        )


def unclaimed(facts: Facts, *, rule: str | None) -> Iterator[Finding]:
    if facts.quote.used:
        yield finding(rule, "quote_already_used", facts.quote.id)


def _terms(cart: Cart) -> tuple[object, ...]:
    """A cart's meaning, whatever the order of its lines."""
    lines = sorted((line.product_id, line.quantity, line.unit_price) for line in cart.lines)
    return lines, cart.tax, cart.shipping, cart.total, cart.currency
