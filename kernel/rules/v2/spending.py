"""GR-6 and GR-10: the sums are right and the money is there."""

from collections.abc import Iterator

from kernel.rules.v2.facts import Facts
from kernel.rules.v2.policy import Policy
from kernel.rules.v2.verdicts import Finding, finding


def within_budget(facts: Facts, policy: Policy) -> Iterator[Finding]:
    """GR-6"""
    cart, mandate, errand = facts.cart, facts.mandate.terms, facts.errand
    if cart.total != (computed := cart.computed_total()):
        yield finding("GR-6", "wrong_total", cart.total, computed, currency=cart.currency)
    yield from in_wallet_currency(facts, rule="GR-6")
    if errand.budget is not None:
        yield from _at_most(facts, errand.budget - errand.committed, "GR-6", "over_errand_budget")
    if mandate.per_order is not None:
        yield from _at_most(facts, mandate.per_order, "GR-6", "over_order_cap")
    yield from within_mandate(facts, rule="GR-6")
    units = sum(line.quantity for line in cart.lines)
    if mandate.max_quantity is not None and units > mandate.max_quantity:
        yield finding("GR-6", "too_many_units", units, mandate.max_quantity)


def funded(facts: Facts, policy: Policy) -> Iterator[Finding]:
    """GR-10"""
    return within_wallet(facts, rule="GR-10")


def in_wallet_currency(facts: Facts, *, rule: str | None) -> Iterator[Finding]:
    if facts.cart.currency != facts.wallet.currency:
        yield finding(rule, "wrong_currency", facts.cart.currency, facts.wallet.currency)


def within_mandate(facts: Facts, *, rule: str | None) -> Iterator[Finding]:
    every = facts.mandate.terms.every
    details = {"every": every} if every else {}
    return _at_most(facts, facts.mandate.left, rule, "over_mandate_budget", **details)


def within_wallet(facts: Facts, *, rule: str | None) -> Iterator[Finding]:
    return _at_most(facts, facts.wallet.available, rule, "insufficient_funds")


def _at_most(
    facts: Facts, limit: int, rule: str | None, code: str, **details: str
) -> Iterator[Finding]:
    if facts.cart.total > limit:
        currencies = {"cart_currency": facts.cart.currency, "currency": facts.wallet.currency}
        yield finding(rule, code, facts.cart.total, limit, **currencies, **details)
