"""What GR-7 and GR-12 ask of an order from an outside merchant."""

from collections.abc import Iterator

from kernel.formats.claims import MandateClaims
from kernel.rules.v2.facts import Facts
from kernel.rules.v2.policy import Policy
from kernel.rules.v2.verdicts import Finding, finding


def merchant_allowed(mandate: MandateClaims, domain: str) -> Iterator[Finding]:
    if not (mandate.any_merchant or domain in mandate.merchants):
        yield finding("GR-7", "merchant_not_allowed", domain, ", ".join(mandate.merchants))


def merchant_holds(domain: str, *, blocked: bool) -> Iterator[Finding]:
    if blocked:
        yield finding("GR-7", "merchant_blocked", domain)


def reasons_to_ask(facts: Facts, policy: Policy) -> Iterator[Finding]:
    """No policy turns these off."""
    if facts.seller.merchant and facts.seller.last_payee is None:
        yield finding("GR-12", "new_merchant", facts.seller.merchant)
    if facts.quote.kind == "claimed":
        limits = (facts.mandate.terms.constraints, facts.errand.constraints)
        if any(each.categories or each.require for each in limits):
            yield finding("GR-12", "unproven_limits")
