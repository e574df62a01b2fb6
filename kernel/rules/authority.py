"""GR-4 and GR-5: the authority behind an order is real, and still stands."""

from collections.abc import Callable, Iterator

from kernel.clock import SECOND, format_duration, rfc3339
from kernel.formats import jws
from kernel.formats.claims import CartClaims, MandateClaims, PaymentClaims, QuoteClaims
from kernel.rules import review
from kernel.rules.facts import Facts
from kernel.rules.policy import HOUR, Policy
from kernel.rules.verdicts import Violation


def signed_and_chained(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """GR-4"""
    for name, check in TOKEN_CHECKS.items():
        try:
            check(facts)
        except jws.TokenError as fault:
            yield Violation(
                rule="GR-4", code=f"{name}_token_invalid", message=f"The {name} token {fault}."
            )


def _check_mandate(facts: Facts) -> None:
    claims = jws.verify(
        facts.mandate.token, MandateClaims, keys=facts.kernel_keys, audience=facts.audience
    )
    _expect(claims == facts.mandate.terms, "does not hold the mandate's terms")
    _expect(claims.sub == facts.agent.id, "was granted to another agent")
    _expect(claims.wallet == facts.wallet.id, "was granted on another wallet")


def _check_quote(facts: Facts) -> None:
    keys = {facts.seller.id: facts.seller.public_key}
    claims = jws.verify(facts.quote.token, QuoteClaims, keys=keys, audience=facts.audience)
    _expect(claims.seller == facts.seller.id, "names another seller")
    _expect(claims.bare() == facts.quote.cart, "does not hold the quote's terms")
    _expect(claims.exp * SECOND == facts.quote.expires_at, "does not hold the quote's expiry")


def _check_cart(facts: Facts) -> None:
    claims = jws.verify(
        facts.cart_token, CartClaims, keys=_buyer_keys(facts), audience=facts.audience
    )
    _expect(claims.sub == facts.agent.id, "names another agent")
    _expect(claims.mandate_hash == jws.digest(facts.mandate.token), "is not chained to the mandate")
    _expect(claims.quote_hash == jws.digest(facts.quote.token), "is not chained to the quote")
    _expect(claims.bare() == facts.cart, "holds another cart than the order")


def _check_payment(facts: Facts) -> None:
    claims = jws.verify(
        facts.payment_token, PaymentClaims, keys=_buyer_keys(facts), audience=facts.audience
    )
    _expect(claims.sub == facts.agent.id, "names another agent")
    _expect(claims.cart_hash == jws.digest(facts.cart_token), "is not chained to the cart")
    _expect(
        (claims.total, claims.currency) == (facts.cart.total, facts.cart.currency),
        "is for another amount than the cart",
    )


TOKEN_CHECKS: dict[str, Callable[[Facts], None]] = {
    "mandate": _check_mandate,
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


def still_standing(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """GR-5"""
    expiries = {"mandate": facts.mandate.terms.exp * SECOND, "quote": facts.quote.expires_at}
    for name, expires_at in expiries.items():
        if facts.now >= expires_at:
            yield Violation(
                rule="GR-5",
                code=f"{name}_expired",
                message=f"The {name} expired at {rfc3339(expires_at)}.",
                observed=rfc3339(facts.now),
                allowed=rfc3339(expires_at),
            )
    if facts.mandate.revoked:
        yield Violation(rule="GR-5", code="mandate_revoked", message="The mandate was revoked.")
    frozen = {
        "All spending": facts.all_frozen,
        f"Wallet {facts.wallet.id}": facts.wallet.frozen,
        f"Agent {facts.agent.id}": facts.agent.frozen,
        f"Seller {facts.seller.id}": facts.seller.frozen,
    }
    for party, is_frozen in frozen.items():
        if is_frozen:
            yield Violation(rule="GR-5", code="frozen", message=f"{party} is frozen.")
    yield from _time_to_answer(facts, policy)


def _time_to_answer(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """A seller must not be able to hurry an approver with a quote that is about to lapse."""
    needed = min(HOUR, policy.review.tier_for(facts.cart.total).window)
    left = facts.quote.expires_at - facts.now
    if 0 < left < needed * SECOND and review.would_start_waiting(facts, policy):
        yield Violation(
            rule="GR-5",
            code="requote",
            message=f"A person must approve this order and the quote leaves them under "
            f"{format_duration(needed)}; ask for a new quote.",
            observed=left // SECOND,
            allowed=needed,
        )
