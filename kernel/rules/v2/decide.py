from collections.abc import Callable, Iterator

from kernel.rules import names
from kernel.rules.v2 import (
    approvers,
    authority,
    goods,
    limits,
    preconditions,
    quotes,
    review,
    spending,
    tokens,
)
from kernel.rules.v2.facts import Facts
from kernel.rules.v2.policy import Policy
from kernel.rules.v2.verdicts import Finding, Verdict, finding

Rule = Callable[[Facts, Policy], Iterator[Finding]]

REFUSING_RULES: dict[str, Rule] = {
    "GR-4": tokens.signed_and_chained,
    "GR-5": authority.still_standing,
    "GR-6": spending.within_budget,
    "GR-7": goods.meets_constraints,
    "GR-8": goods.found_by_search,
    "GR-9": quotes.as_quoted,
    "GR-10": spending.funded,
    "GR-11": limits.within_limits,
}


def rules_in_force(facts: Facts) -> frozenset[str]:
    """Only a sandbox wallet can be without a rule."""
    without = facts.wallet.rules_off if facts.wallet.sandbox else ()
    return names.rules_in_force(facts.errand.guardrails, without=without)


def decide(facts: Facts, policy: Policy) -> Verdict:
    """Any violation refuses; otherwise any reason asks a person; otherwise the order is allowed."""
    in_force = rules_in_force(facts)
    checks: list[tuple[str | None, Rule]] = [
        *((name, rule) for name, rule in REFUSING_RULES.items() if name in in_force),
        (None, preconditions.in_stock),
        (None, preconditions.payee_has_account),
        (None, preconditions.deliverable),
        (None, preconditions.request_holds),
    ]
    violations = [found for name, rule in checks for found in _run(name, rule, facts, policy)]
    violations = violations or _run(None, preconditions.books_allow, facts, policy)
    if violations:
        return Verdict(outcome="refuse", violations=tuple(violations))
    if "GR-12" not in in_force:
        return Verdict(outcome="allow")
    try:
        return _review(facts, policy)
    except Exception as error:
        return Verdict(outcome="refuse", violations=(_broken("GR-12", error),))


def _review(facts: Facts, policy: Policy) -> Verdict:
    reasons = tuple(review.reasons_to_ask(facts, policy))
    if facts.request is None and not reasons:
        return Verdict(outcome="allow")
    # Once people have been asked, only they can let the order through.
    ask, request = approvers.whom_to_ask(facts, policy), facts.request
    # Nobody has approved an order for a reason that they were not shown.
    is_shown = request is not None and {each.code for each in reasons} <= set(request.reasons)
    approved_by = approvers.approved_by(request, ask) if request and is_shown else ()
    return Verdict(
        outcome="allow" if len(approved_by) >= ask.needed else "escalate",
        reasons=reasons,
        ask=ask,
        approved_by=approved_by,
    )


def _run(name: str | None, rule: Rule, facts: Facts, policy: Policy) -> list[Finding]:
    try:
        return list(rule(facts, policy))
    except Exception as error:  # a rule that cannot answer has not allowed anything
        return [_broken(name, error)]


def _broken(name: str | None, error: Exception) -> Finding:
    return finding(name, "rule_failed", type(error).__name__)
