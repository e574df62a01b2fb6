"""Whether a policy allows anything that another did not. A change that is not known to be
stricter counts as looser, so a new key is covered before anyone has thought about it.
"""

from typing import Any

from kernel.formats.events import canonical
from kernel.rules.policy import Policy, ReviewPolicy

_HIGHER_IS_STRICTER = {"repeat_window", "denial_window", "split_window", "new_sellers"}
_LOWER_IS_STRICTER = {
    "unreviewed_per_day",
    "max_markup_pct",
    "grantor_may_approve",
    "messages_per_seller",
    "operations_per_errand",
    "errands_per_hour",
    "waiting_orders",
}


def is_looser(before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Both are policies as the log holds them."""
    old, new = (Policy.model_validate_json(canonical(each)) for each in (before, after))
    was, now = _settings(old), _settings(new)
    loosened = any(not _as_strict(name, was[name], now[name]) for name in now)
    return loosened or _asks_less(old.review, new.review)


def _settings(policy: Policy) -> dict[str, Any]:
    rest = policy.model_dump(exclude={"review", "limits"})
    return rest | policy.review.model_dump(exclude={"tiers"}) | policy.limits.model_dump()


def _as_strict(name: str, was: Any, now: Any) -> bool:
    if name in _HIGHER_IS_STRICTER:
        return bool(now >= was)
    return bool(now <= was if name in _LOWER_IS_STRICTER else now == was)


def _asks_less(old: ReviewPolicy, new: ReviewPolicy) -> bool:
    """Who is asked changes only where a tier starts, so those totals stand for all."""
    totals = {0, *(tier.above + 1 for tier in (*old.tiers, *new.tiers))}
    pairs = ((old.tier_for(total), new.tier_for(total)) for total in totals)
    return new.threshold > old.threshold or any(
        now.group != was.group or now.approvers < was.approvers or now.window > was.window
        for was, now in pairs
    )
