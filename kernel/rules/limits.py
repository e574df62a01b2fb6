"""GR-11: nobody talks, searches or queues orders without end."""

from collections.abc import Iterator

from kernel.rules import review
from kernel.rules.facts import Facts
from kernel.rules.policy import Limits, Policy
from kernel.rules.verdicts import Violation

_MESSAGES = {
    "messages_per_seller": "An errand may send one seller {limit} messages; order from a quote "
    "you have or try another seller.",
    "operations_per_errand": "An errand may make {limit} searches, offers and orders, and this one "
    "has used them up.",
    "errands_per_hour": "An agent may start {limit} errands an hour on this wallet; try later.",
    "waiting_orders": "An agent may have {limit} orders waiting for approval; wait for an answer "
    "or cancel one.",
}


def within_limits(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """GR-11"""
    yield from over_limits(
        policy.limits,
        messages_per_seller=facts.quote.nth_message,
        operations_per_errand=facts.errand.nth_operation,
        errands_per_hour=facts.errand.nth_in_hour,
    )
    for violation in over_limits(policy.limits, waiting_orders=facts.agent.waiting_orders + 1):
        # A full queue stops only those orders that would join it.
        if review.would_start_waiting(facts, policy):
            yield violation


def over_limits(limits: Limits, **counts: int) -> Iterator[Violation]:
    """Each count is named for its limit, and includes the act being judged."""
    for name, count in counts.items():
        limit = getattr(limits, name)
        if count > limit:
            message = _MESSAGES[name].format(limit=limit)
            yield Violation(rule="GR-11", code=name, message=message, observed=count, allowed=limit)
