"""GR-5: the authority behind an order still stands."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from kernel.clock import SECOND, rfc3339
from kernel.rules.v2 import approvers, review
from kernel.rules.v2.facts import Facts
from kernel.rules.v2.policy import HOUR, Policy
from kernel.rules.v2.verdicts import Finding, finding


@dataclass(frozen=True)
class Authority:
    """What can be taken away between a mandate's grant and a payment. Times are microseconds."""

    now: int
    mandate_expires_at: int
    mandate_revoked: bool
    # Whether each is frozen, by scope and id: `("all", "")`, `("wallet", "office")`.
    frozen: Mapping[tuple[str, str], bool]


def stops(authority: Authority) -> Iterator[Finding]:
    """May this still be paid? Asked when an errand starts, at each decision, and by every rail."""
    yield from _expired("mandate_expired", authority.now, authority.mandate_expires_at)
    if authority.mandate_revoked:
        yield finding("GR-5", "mandate_revoked")
    for (scope, party), frozen in authority.frozen.items():
        if frozen:
            yield finding("GR-5", "frozen", scope=scope, id=party)


def still_standing(facts: Facts, policy: Policy) -> Iterator[Finding]:
    yield from stops(
        Authority(
            now=facts.now,
            mandate_expires_at=facts.mandate.terms.exp * SECOND,
            mandate_revoked=facts.mandate.revoked,
            frozen={
                ("all", ""): facts.all_frozen,
                ("wallet", facts.wallet.id): facts.wallet.frozen,
                ("agent", facts.agent.id): facts.agent.frozen,
                ("seller", facts.seller.id): facts.seller.frozen,
            },
        )
    )
    yield from _expired("quote_expired", facts.now, facts.quote.expires_at)
    yield from _time_to_answer(facts, policy)


def _expired(code: str, now: int, expires_at: int) -> Iterator[Finding]:
    if now >= expires_at:
        yield finding("GR-5", code, rfc3339(now), rfc3339(expires_at))


def _time_to_answer(facts: Facts, policy: Policy) -> Iterator[Finding]:
    """A seller must not be able to hurry an approver with a quote that is about to lapse."""
    needed = min(HOUR, approvers.tier_to_ask(facts, policy).window)
    left = facts.quote.expires_at - facts.now
    if 0 < left < needed * SECOND and review.would_start_waiting(facts, policy):
        yield finding("GR-5", "requote", left // SECOND, needed)
