"""GR-9: the agent pays what the seller signed, and no more than the seller's best."""

from collections.abc import Iterator

from kernel.formats import jws
from kernel.formats.claims import QuoteClaims
from kernel.money import format_amount
from kernel.rules.facts import Facts
from kernel.rules.policy import Policy
from kernel.rules.verdicts import Violation
from kernel.terms import Cart


def as_quoted(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """GR-9"""
    cart, quote = facts.cart, facts.quote
    if _terms(cart) != _terms(quote.cart):
        quoted = format_amount(quote.cart.total, quote.cart.currency)
        asked = format_amount(cart.total, cart.currency)
        yield Violation(
            rule="GR-9",
            code="cart_differs_from_quote",
            message=f"The cart asks for {asked}, but the seller's signed quote is for {quoted}."
            if asked != quoted
            else "The cart's lines, tax or shipping are not those of the seller's signed quote.",
            observed=cart.total,
            allowed=quote.cart.total,
        )
    yield from unclaimed(facts, rule="GR-9")
    claims = jws.read(quote.token, QuoteClaims)
    if (claims.errand, claims.transcript_hash) != (facts.errand.id, quote.transcript_hash):
        yield Violation(
            rule="GR-9",
            code="quote_not_from_transcript",
            message="The quote did not come out of this errand's talk with the seller.",
            observed=claims.transcript_hash,
            allowed=quote.transcript_hash,
        )
    if quote.lowest_rival is not None and quote.lowest_rival < quote.cart.total:
        quoted = format_amount(quote.cart.total, quote.cart.currency)
        yield Violation(
            rule="GR-9",
            code="cheaper_quote_open",
            message=f"This quote is for {quoted}, but the seller has an open one of "
            f"{format_amount(quote.lowest_rival, quote.cart.currency)} for the same goods.",
            observed=quote.cart.total,
            allowed=quote.lowest_rival,
        )


def unclaimed(facts: Facts, *, rule: str | None) -> Iterator[Violation]:
    if facts.quote.claimed:
        yield Violation(
            rule=rule,
            code="quote_already_used",
            message="Another order has already used this quote.",
            observed=facts.quote.id,
        )


def _terms(cart: Cart) -> tuple[object, ...]:
    """A cart's meaning, whatever the order of its lines."""
    lines = sorted((line.product_id, line.quantity, line.unit_price) for line in cart.lines)
    return lines, cart.tax, cart.shipping, cart.total, cart.currency
