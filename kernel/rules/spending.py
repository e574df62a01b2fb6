"""GR-6 and GR-10: the sums are right and the money is there."""

from collections.abc import Iterator

from kernel.money import format_amount
from kernel.rules.facts import Facts
from kernel.rules.policy import Policy
from kernel.rules.verdicts import Violation


def within_budget(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """GR-6"""
    cart, mandate, errand = facts.cart, facts.mandate.terms, facts.errand
    if cart.total != (computed := cart.computed_total()):
        yield Violation(
            rule="GR-6",
            code="wrong_total",
            message=f"The total is given as {format_amount(cart.total, cart.currency)}, but the "
            f"lines, tax and shipping come to {format_amount(computed, cart.currency)}.",
            observed=cart.total,
            allowed=computed,
        )
    yield from in_wallet_currency(facts, rule="GR-6")
    if errand.budget is not None:
        left = errand.budget - errand.committed
        yield from _at_most(
            facts, left, "GR-6", "over_errand_budget", "left of the errand's budget"
        )
    if mandate.per_order is not None:
        yield from _at_most(facts, mandate.per_order, "GR-6", "over_order_cap", "allowed per order")
    yield from within_mandate(facts, rule="GR-6")
    units = sum(line.quantity for line in cart.lines)
    if mandate.max_quantity is not None and units > mandate.max_quantity:
        yield Violation(
            rule="GR-6",
            code="too_many_units",
            message=f"The order is for {units} units; the mandate allows {mandate.max_quantity}.",
            observed=units,
            allowed=mandate.max_quantity,
        )


def funded(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """GR-10"""
    return within_wallet(facts, rule="GR-10")


def in_wallet_currency(facts: Facts, *, rule: str | None) -> Iterator[Violation]:
    if facts.cart.currency != facts.wallet.currency:
        yield Violation(
            rule=rule,
            code="wrong_currency",
            message=f"The order is in {facts.cart.currency} and the wallet holds "
            f"{facts.wallet.currency}.",
            observed=facts.cart.currency,
            allowed=facts.wallet.currency,
        )


def within_mandate(facts: Facts, *, rule: str | None) -> Iterator[Violation]:
    left = facts.mandate.terms.budget - facts.mandate.committed
    return _at_most(facts, left, rule, "over_mandate_budget", "left of the mandate")


def within_wallet(facts: Facts, *, rule: str | None) -> Iterator[Violation]:
    available = facts.wallet.available
    return _at_most(facts, available, rule, "insufficient_funds", "available in the wallet")


def _at_most(
    facts: Facts, limit: int, rule: str | None, code: str, limit_name: str
) -> Iterator[Violation]:
    cart = facts.cart
    if cart.total > limit:
        yield Violation(
            rule=rule,
            code=code,
            message=f"The total of {format_amount(cart.total, cart.currency)} is more than the "
            f"{format_amount(limit, facts.wallet.currency)} {limit_name}.",
            observed=cart.total,
            allowed=limit,
        )
