"""A wallet's policy as the rules read it: amounts in minor units, windows in seconds."""

from typing import Annotated, Literal, Self

from pydantic import Field, Strict, StrictBool, field_validator

from kernel.money import decimals_of
from kernel.terms import Charge, Record

HOUR = 3_600
DAY = 24 * HOUR
DEFAULT_THRESHOLD_MAJOR = 1_000

Window = Annotated[int, Strict(), Field(ge=0)]
Limit = Annotated[int, Strict(), Field(ge=1, le=10**9)]


class Tier(Record):
    above: Charge
    # The length is apart because `\w{1,150}`, over all of Unicode, compiles to 14 MB.
    group: str = Field("approver", pattern=r"^[\w .@+-]+$", max_length=150)
    approvers: Annotated[int, Strict(), Field(ge=1, le=20)] = 1
    window: Annotated[Window, Field(ge=1)] = 48 * HOUR


class ReviewPolicy(Record):
    """GR-12. A window of zero turns its check off."""

    unreviewed_per_day: Charge
    repeat_window: Window = DAY
    denial_window: Window = 7 * DAY
    split_window: Window = DAY
    max_markup_pct: Annotated[int, Strict(), Field(ge=0, le=10**9)] = 25
    new_sellers: StrictBool = False
    grantor_may_approve: StrictBool = True
    tiers: tuple[Tier, ...] = Field(min_length=1, max_length=20)

    @field_validator("tiers")
    @classmethod
    def _ascending(cls, tiers: tuple[Tier, ...]) -> tuple[Tier, ...]:
        if len({tier.above for tier in tiers}) < len(tiers):
            raise ValueError("two tiers start above the same amount")
        return tuple(sorted(tiers, key=lambda tier: tier.above))

    @property
    def threshold(self) -> int:
        return self.tiers[0].above

    def tier_for(self, total: int) -> Tier:
        """The highest tier that the total is above, or else the lowest."""
        return next((tier for tier in reversed(self.tiers) if total > tier.above), self.tiers[0])


class Limits(Record):
    """GR-11. Errands and waiting orders are counted for each agent."""

    messages_per_seller: Limit = 12
    operations_per_errand: Limit = 200
    errands_per_hour: Limit = 600
    waiting_orders: Limit = 20


class Policy(Record):
    version: Literal[1] = 1
    review: ReviewPolicy
    limits: Limits = Limits()

    @classmethod
    def default(
        cls, currency: str, *, approve_above: int | None = None, window: int = 48 * HOUR
    ) -> Self:
        above = default_threshold(currency) if approve_above is None else approve_above
        tier = Tier(above=above, window=window)
        return cls(review=ReviewPolicy(unreviewed_per_day=above, tiers=(tier,)))


def default_threshold(currency: str) -> int:
    return int(DEFAULT_THRESHOLD_MAJOR * 10 ** decimals_of(currency))
