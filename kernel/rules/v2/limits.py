"""GR-11: nobody talks, searches or queues orders without end."""

from collections.abc import Iterator

from kernel.rules.v2 import review
from kernel.rules.v2.facts import Facts
from kernel.rules.v2.policy import Limits, Policy
from kernel.rules.v2.verdicts import Finding, finding


def within_limits(facts: Facts, policy: Policy) -> Iterator[Finding]:
    """GR-11"""
    yield from over_limits(
        policy.limits,
        messages_per_seller=facts.quote.nth_message,
        operations_per_errand=facts.errand.nth_operation,
        errands_per_hour=facts.errand.nth_in_hour,
    )
    # This spares the approvers, so it stops only an order that would join their queue.
    queueing = list(over_limits(policy.limits, waiting_orders=facts.agent.waiting_orders + 1))
    if queueing and review.would_start_waiting(facts, policy):
        yield from queueing


def over_limits(limits: Limits, **counts: int) -> Iterator[Finding]:
    """Each count is named for its limit, and includes the act being judged."""
    for name, count in counts.items():
        limit = getattr(limits, name)
        if count > limit:
            yield finding("GR-11", name, count, limit)
