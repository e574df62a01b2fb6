"""GR-4: mandate, quote, cart and payment are signed by the right keys, and chained."""

from collections.abc import Iterator

from kernel.clock import SECOND
from kernel.formats import jws
from kernel.formats.claims import (
    AdditionClaims,
    CartClaims,
    MandateClaims,
    OutsideQuoteClaims,
    PaymentClaims,
    QuoteClaims,
)
from kernel.rules.v2.facts import Facts
from kernel.rules.v2.policy import Policy
from kernel.rules.v2.verdicts import Finding, finding


def signed_and_chained(facts: Facts, policy: Policy) -> Iterator[Finding]:
    for name, fault in token_faults(facts):
        yield finding("GR-4", f"{name}_token_invalid", fault=fault)


def token_faults(facts: Facts) -> Iterator[tuple[str, str]]:
    """Each token that fails, and how."""
    for name, check in _CHECKS.items():
        try:
            check(facts)
        except jws.TokenError as fault:
            yield name, str(fault)


def _check_mandate(facts: Facts) -> None:
    claims = jws.verify(
        facts.mandate.token, MandateClaims, keys=facts.kernel_keys, audience=facts.audience
    )
    _expect(claims == facts.mandate.terms, "does not hold the mandate's terms")
    _expect(claims.sub == facts.agent.id, "was granted to another agent")
    _expect(claims.wallet == facts.wallet.id, "was granted on another wallet")


def _check_addition(facts: Facts) -> None:
    mandate = facts.mandate
    if not mandate.added:
        return
    claims = jws.verify(
        mandate.addition_token, AdditionClaims, keys=facts.kernel_keys, audience=facts.audience
    )
    _expect(claims.mandate_hash == jws.digest(mandate.token), "is not chained to the mandate")
    _expect(claims.period == mandate.period, "is for another period")
    _expect(claims.added == mandate.added, "is for another amount")


def _check_quote(facts: Facts) -> None:
    claims = _signed_quote(facts) if facts.quote.kind == "signed" else _outside_quote(facts)
    _expect(claims.seller == facts.seller.id, "names another seller")
    _expect(claims.bare() == facts.quote.cart, "does not hold the quote's terms")
    _expect(claims.exp * SECOND == facts.quote.expires_at, "does not hold the quote's expiry")


def _signed_quote(facts: Facts) -> QuoteClaims:
    _expect(not facts.seller.merchant, "is signed in an outside merchant's name")
    keys = {facts.seller.id: facts.seller.public_key}
    return jws.verify(facts.quote.token, QuoteClaims, keys=keys, audience=facts.audience)


def _outside_quote(facts: Facts) -> OutsideQuoteClaims:
    quote = facts.quote
    claims = jws.verify(
        quote.token, OutsideQuoteClaims, keys=facts.kernel_keys, audience=facts.audience
    )
    _expect(claims.kind == quote.kind, "is of another kind")
    _expect(claims.errand == facts.errand.id, "belongs to another errand")
    _expect(
        (claims.merchant, claims.url) == (facts.seller.merchant, quote.url), "names another shop"
    )
    return claims


def _check_cart(facts: Facts) -> None:
    claims = jws.verify(
        facts.cart_token, CartClaims, keys=_buyer_keys(facts), audience=facts.audience
    )
    jws.check_lifetime(facts.cart_token, now=facts.placed_at / SECOND)
    _expect(claims.sub == facts.agent.id, "names another agent")
    _expect(claims.mandate_hash == jws.digest(facts.mandate.token), "is not chained to the mandate")
    _expect(claims.quote_hash == jws.digest(facts.quote.token), "is not chained to the quote")
    _expect(claims.bare() == facts.cart, "holds another cart than the order")


def _check_payment(facts: Facts) -> None:
    claims = jws.verify(
        facts.payment_token, PaymentClaims, keys=_buyer_keys(facts), audience=facts.audience
    )
    jws.check_lifetime(facts.payment_token, now=facts.placed_at / SECOND)
    _expect(claims.sub == facts.agent.id, "names another agent")
    _expect(claims.cart_hash == jws.digest(facts.cart_token), "is not chained to the cart")
    _expect(
        (claims.total, claims.currency) == (facts.cart.total, facts.cart.currency),
        "is for another amount than the cart",
    )


_CHECKS = {
    "mandate": _check_mandate,
    "addition": _check_addition,
    "quote": _check_quote,
    "cart": _check_cart,
    "payment": _check_payment,
}


def _buyer_keys(facts: Facts) -> dict[str, str]:
    agent = facts.agent
    return {agent.id: agent.public_key} if agent.public_key else facts.kernel_keys


def _expect(holds: bool, fault: str) -> None:
    if not holds:
        raise jws.TokenError(fault)
