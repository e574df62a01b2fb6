"""GR-12: who is asked, and whose approvals count."""

from collections.abc import Collection

from kernel.clock import SECOND
from kernel.formats.claims import AdditionClaims
from kernel.rules.v2.facts import Facts, RelatedFacts, RequestFacts
from kernel.rules.v2.policy import Policy, Tier
from kernel.rules.v2.verdicts import ApprovalRequirement, RaisedBy

APPROVER_ROLE = "approver"


def tier_to_ask(facts: Facts, policy: Policy) -> Tier:
    """What one tier has denied, no lower tier may approve, whole or in pieces."""
    tiers, denied = policy.review.tiers, facts.related.denied_tier
    by_spend = _tier_by_spend(facts, policy)
    if denied is None or denied <= by_spend.above:
        return by_spend
    return next((tier for tier in tiers if tier.above >= denied), tiers[-1])


def _tier_by_spend(facts: Facts, policy: Policy) -> Tier:
    total, tiers = facts.cart.total, policy.review.tiers
    reached = [tier for tier in tiers if total + _spend(facts.related, tier) > tier.above]
    return reached[-1] if reached else tiers[0]


def whom_to_ask(facts: Facts, policy: Policy) -> ApprovalRequirement:
    tier, mandate = tier_to_ask(facts, policy), facts.mandate.terms
    raised_by: RaisedBy | None = None
    if tier != policy.review.tier_for(facts.cart.total):
        raised_by = "related_spend" if tier == _tier_by_spend(facts, policy) else "denial"
    latest = min(facts.now + tier.window * SECOND, facts.quote.expires_at, mandate.exp * SECOND)
    bars = not policy.review.grantor_may_approve
    return ApprovalRequirement(
        group=tier.group,
        needed=tier.approvers,
        deadline=facts.request.deadline if facts.request else latest,
        barred=mandate.granted_by if bars else None,
        also_barred=AdditionClaims.people_in(facts.mandate.addition_token) if bars else (),
        tier=tier.above,
        raised_by=raised_by,
        related_spend=_spend(facts.related, tier) if raised_by else 0,
    )


def _spend(related: RelatedFacts, tier: Tier) -> int:
    """What this tier, or a higher one, has yet to see."""
    return sum(
        each.total
        for each in related.spend
        if each.approved_tier is None or each.approved_tier < tier.above
    )


def may_answer(groups: Collection[str], group: str) -> bool:
    return APPROVER_ROLE in groups and group in groups


def approved_by(request: RequestFacts, requirement: ApprovalRequirement) -> tuple[str, ...]:
    """The different, eligible people who approved exactly these terms.

    A delegate's approval stands for two names, and neither can be in another that counts.
    """
    names, counted = [], set[str]()
    for approval in request.approvals:
        people = {approval.by, approval.on_behalf_of or approval.by}
        groups = approval.their_groups if approval.on_behalf_of else approval.groups
        if (
            approval.digest == request.digest
            and APPROVER_ROLE in approval.groups
            and may_answer(groups, requirement.group)
            and requirement.grantors.isdisjoint(people)
            and counted.isdisjoint(people)
        ):
            names.append(approval.by)
            counted |= people
    return tuple(sorted(names))
