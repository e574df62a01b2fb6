"""Budget against actual, for mandates that renew."""

from dataclasses import dataclass

from approvals.notify.budgets import WARN_AT_PERCENT
from kavach_site.console.common.display import url_of
from kernel import clock
from kernel.calendar import Days, period_at
from kernel.models import Mandate
from kernel.models.mandates import Allowance
from kernel.services.mandates import mandates_in_force

_PERIODS_SHOWN = 24
_MANDATES_SHOWN = 20


@dataclass(frozen=True)
class Budget:
    """One period of one mandate."""

    mandate: Mandate
    days: Days
    allowance: Allowance

    @property
    def percent(self) -> int:
        return 100 * self.allowance.used // self.allowance.limit

    @property
    def tone(self) -> str:
        return "warn" if self.percent >= WARN_AT_PERCENT else "info"

    @property
    def url(self) -> str:
        return url_of(self.mandate)


def budgets_of(mandate: Mandate) -> list[Budget]:
    """Its latest periods, newest first, with those in which it bought nothing."""
    if not mandate.every:
        return []
    stored = mandate.periods.order_by("-first_day")[:_PERIODS_SHOWN]
    used = {period.first_day: period for period in stored}
    budgets: list[Budget] = []
    moment = min(clock.now(), mandate.revoked_at or mandate.expires_at, mandate.expires_at)
    while len(budgets) < _PERIODS_SHOWN and moment >= mandate.granted_at:
        days = period_at(moment, mandate.every, mandate.time_zone)
        budgets.append(Budget(mandate, days, used.get(days.first) or mandate.unused(days.first)))
        moment = days.start - days.start.resolution
    return budgets


def budgets_now(*, sandbox: bool) -> list[Budget]:
    """Those of the mandates in force that are nearest their limits."""
    in_force = mandates_in_force().exclude(every="").filter(wallet__sandbox=sandbox)
    budgets = [
        Budget(mandate, days, mandate.current)
        for mandate in in_force.prefetch_related("periods")
        if (days := mandate.period)
    ]
    return sorted(budgets, key=lambda each: -each.percent)[:_MANDATES_SHOWN]
