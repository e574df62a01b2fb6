from collections.abc import Callable, Iterator

from kernel.rules import authority, goods, limits, preconditions, quotes, review, spending
from kernel.rules.facts import Facts
from kernel.rules.names import rules_in_force
from kernel.rules.policy import Policy
from kernel.rules.verdicts import Decision, Violation

RULES_VERSION = 1

Rule = Callable[[Facts, Policy], Iterator[Violation]]

# GR-1 to GR-3 are the firewall: they act on text, and never refuse an order.
REFUSING_RULES: dict[str, Rule] = {
    "GR-4": authority.signed_and_chained,
    "GR-5": authority.still_standing,
    "GR-6": spending.within_budget,
    "GR-7": goods.meets_constraints,
    "GR-8": goods.found_by_search,
    "GR-9": quotes.as_quoted,
    "GR-10": spending.funded,
    "GR-11": limits.within_limits,
}


def decide(facts: Facts, policy: Policy) -> Decision:
    """Any violation refuses; otherwise any reason asks a person; otherwise the order is allowed."""
    in_force = rules_in_force(facts.errand.guardrails)
    checks: list[tuple[str | None, Rule]] = [
        *((name, rule) for name, rule in REFUSING_RULES.items() if name in in_force),
        (None, preconditions.in_stock),
        (None, preconditions.request_holds),
    ]
    violations = [found for name, rule in checks for found in _run(name, rule, facts, policy)]
    violations = violations or _run(None, preconditions.books_allow, facts, policy)
    if violations:
        return Decision(outcome="refuse", violations=tuple(violations))
    if "GR-12" not in in_force:
        return Decision(outcome="allow")
    try:
        return _review(facts, policy)
    except Exception as error:
        return Decision(outcome="refuse", violations=(_broken("GR-12", error),))


def _review(facts: Facts, policy: Policy) -> Decision:
    reasons = tuple(review.reasons_to_ask(facts, policy))
    if facts.request is None and not reasons:
        return Decision(outcome="allow")
    # Once people have been asked, only they can let the order through.
    ask = review.whom_to_ask(facts, policy)
    approved_by = review.approvers(facts.request, ask) if facts.request else ()
    return Decision(
        outcome="allow" if len(approved_by) >= ask.needed else "escalate",
        reasons=reasons,
        ask=ask,
        approved_by=approved_by,
    )


def _run(name: str | None, rule: Rule, facts: Facts, policy: Policy) -> list[Violation]:
    try:
        return list(rule(facts, policy))
    except Exception as error:  # a rule that cannot answer has not allowed anything
        return [_broken(name, error)]


def _broken(name: str | None, error: Exception) -> Violation:
    return Violation(
        rule=name,
        code="rule_failed",
        message="A rule could not be checked, so the order is refused; tell an operator.",
        observed=type(error).__name__,
    )
