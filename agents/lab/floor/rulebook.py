"""GR-1 to GR-12 as they hang in the kernel's office, with a policy's current limits."""

from datetime import timedelta

from babel.dates import format_timedelta

from agents.lab.sandbox.setup import NO_LIMIT
from kernel.money import MAX_AMOUNT, format_amount
from kernel.rules.names import TITLES
from kernel.rules.policy import Limits, Policy, ReviewPolicy
from kernel.terms import Record


class Rule(Record):
    id: str
    name: str
    limits: tuple[str, ...]


def rulebook(policy: Policy, *, currency: str, available: int) -> list[Rule]:
    limits = {
        "GR-6": ["the brief's budget"],
        "GR-10": [f"{format_amount(available, currency)} available"],
        "GR-11": _limits(policy.limits),
        "GR-12": _review(policy.review, currency),
    }
    return [
        Rule(id=rule, name=name, limits=tuple(limits.get(rule, ())))
        for rule, name in TITLES.items()
    ]


def _limits(limits: Limits) -> list[str]:
    return [f"{limit:,} {name.replace('_', ' ')}" for name, limit in limits if limit < NO_LIMIT]


def _review(review: ReviewPolicy, currency: str) -> list[str]:
    asks = [f"above {format_amount(tier.above, currency)}" for tier in review.tiers]
    if review.unreviewed_per_day < MAX_AMOUNT:
        daily = format_amount(review.unreviewed_per_day, currency)
        asks.append(f"past {daily} unreviewed in a day")
    if review.max_markup_pct < NO_LIMIT:
        asks.append(f"over {review.max_markup_pct:,}% above list")
    if review.repeat_window:
        asks.append(f"a repeat within {_span(review.repeat_window)}")
    if review.denial_window:
        asks.append(f"within {_span(review.denial_window)} of a denial")
    if review.new_sellers:
        asks.append("the first order with a seller")
    return asks


def _span(seconds: int) -> str:
    return format_timedelta(timedelta(seconds=seconds), threshold=3, locale="en")
