"""A recorded decision, rule by rule: what was observed, and the limit that it was held to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from kavach_site.console.common.display import Tone
from kernel.clock import SECOND, from_micros
from kernel.money import format_amount
from kernel.replay.history import Decided
from kernel.rules.names import DECIDING_RULES, TITLES
from kernel.rules.verdicts import Violation
from kernel.rules.versions import AnyFacts, AnyPolicy

# What was measured, its value and its limit.
Measure = tuple[str, object, object]

# The violations whose two values are amounts.
_ABOUT_MONEY = frozenset(
    {
        "above_list",
        "above_threshold",
        "cart_differs_from_quote",
        "cheaper_quote_open",
        "insufficient_funds",
        "over_errand_budget",
        "over_mandate_budget",
        "over_order_cap",
        "unreviewed_spend",
        "wrong_total",
    }
)


@dataclass(frozen=True)
class RuleRow:
    rule: str
    title: str
    verdict: str
    tone: Tone
    measures: list[Measure]


def rule_table(decided: Decided) -> Iterator[RuleRow]:
    """The verdicts are the recorded ones. Nothing is decided again here; replay does that."""
    facts, decision = decided.facts, decided.decision
    in_force = decided.version.rules_in_force(facts)
    measures = _measures(facts, decided.policy)
    if decided.kind == "claimed":
        measures["GR-7"] = [("Merchant; the goods are the agent's word", facts.seller.name, "")]
        measures["GR-8"] = [("A claim needs no search", "", "")]

    def findings(rule: str | None) -> list[Measure]:
        found = (*decision.violations, *decision.reasons)
        return [_finding(each, facts.wallet.currency) for each in found if each.rule == rule]

    for rule in DECIDING_RULES:
        row = partial(RuleRow, rule, TITLES[rule])
        if found := findings(rule):
            if decision.outcome == "refuse":
                yield row("Broken", "bad", found)
            else:
                yield row("Approved" if decision.outcome == "allow" else "Asks", "warn", found)
        elif rule not in in_force:
            yield row("Off", "plain", [])
        elif rule == "GR-12" and decision.outcome == "refuse":
            yield row("Not reached", "plain", [])
        else:
            yield row("Holds", "good", measures[rule])
    if found := findings(None):
        yield RuleRow("", "Something besides a rule stopped it", "Broken", "bad", found)


def _finding(violation: Violation, currency: str) -> Measure:
    def shown(value: int | str | None) -> object:
        if isinstance(value, int) and violation.code in _ABOUT_MONEY:
            return format_amount(value, currency)
        return "" if value is None else value

    return violation.message, shown(violation.observed), shown(violation.allowed)


def _measures(facts: AnyFacts, policy: AnyPolicy) -> dict[str, list[Measure]]:
    money = partial(format_amount, currency=facts.wallet.currency)
    total, terms = money(facts.cart.total), facts.mandate.terms
    expiry = min(facts.quote.expires_at, terms.exp * SECOND)
    found = sum(product.found for product in facts.products)
    unreviewed = money(facts.wallet.unreviewed_spend + facts.cart.total)
    signer = "The agent" if facts.agent.public_key else "Kavach, for the agent"
    return {
        "GR-4": [("Cart and payment signed by", signer, "")],
        "GR-5": [("Time, and the first expiry", _minute(facts.now), _minute(expiry))],
        "GR-6": list(_budgets(facts)),
        "GR-7": list(_goods(facts)),
        "GR-8": [("Products found, of those in the cart", found, len(facts.products))],
        "GR-9": [("Total, and the quote", total, money(facts.quote.cart.total))],
        "GR-10": [("Total, and the funds available", total, money(facts.wallet.available))],
        "GR-11": [
            ("Messages to the seller", facts.quote.nth_message, policy.limits.messages_per_seller),
            ("Operations", facts.errand.nth_operation, policy.limits.operations_per_errand),
            ("Errands in the hour", facts.errand.nth_in_hour, policy.limits.errands_per_hour),
        ],
        "GR-12": [
            ("Total, and the threshold", total, money(policy.review.tiers[0].above)),
            ("Unreviewed in 24 hours", unreviewed, money(policy.review.unreviewed_per_day)),
        ],
    }


def _budgets(facts: AnyFacts) -> Iterator[Measure]:
    money = partial(format_amount, currency=facts.wallet.currency)
    total, terms, errand = money(facts.cart.total), facts.mandate.terms, facts.errand
    yield (
        "Total, and what the mandate had left",
        total,
        money(terms.budget + getattr(facts.mandate, "added", 0) - facts.mandate.committed),
    )
    if errand.budget is not None:
        yield "Total, and what the errand had left", total, money(errand.budget - errand.committed)
    if terms.per_order is not None:
        yield "Total, and the cap per order", total, money(terms.per_order)
    if terms.max_quantity is not None:
        yield "Units", sum(facts.cart.quantities().values()), terms.max_quantity


def _goods(facts: AnyFacts) -> Iterator[Measure]:
    categories = ", ".join(sorted({product.category for product in facts.products}))
    for constraints in (facts.mandate.terms.constraints, facts.errand.constraints):
        if constraints.sellers:
            yield "Seller", facts.seller.id, ", ".join(constraints.sellers)
        if constraints.categories:
            yield "Category", categories, ", ".join(constraints.categories)
        for name, value in constraints.require.items():
            yield f"Attribute {name}", "Matches", value


def _minute(micros: int) -> str:
    return f"{from_micros(micros):%Y-%m-%d %H:%M}"
