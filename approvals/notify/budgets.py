"""Owners hear when a budget that renews is running out."""

from datetime import timedelta

from django.conf import settings
from django.db.models import F

from approvals.models import Said
from approvals.notify.alerts import alert_key, staff_alert
from kernel import clock
from kernel.access import Role
from kernel.models import Period
from kernel.money import format_amount

WARN_AT_PERCENT = 80
_LONGEST_PERIOD = timedelta(days=93)


def alert_on_low_budgets() -> None:
    """Once for each period, and again if it runs low after an addition."""
    now = clock.now()
    low = (
        Period.objects.select_related("mandate")
        .alias(percent=(F("spent") + F("held")) * 100 / (F("budget") + F("added")))
        .filter(
            percent__gte=WARN_AT_PERCENT,
            first_day__gte=now.date() - _LONGEST_PERIOD,
            mandate__wallet__sandbox=False,
            mandate__revoked_at=None,
            mandate__expires_at__gt=now,
        )
    )
    current = {alert_key(_key(period)): period for period in low if now < period.days.end}
    said = Said.objects.in_bulk(current)
    for key in current.keys() - said.keys():
        _alert(current[key])


def _key(period: Period) -> str:
    return f"budget:{period.mandate_id}:{period.first_day}:{period.added}"


def _alert(period: Period) -> None:
    mandate = period.mandate
    spent, held, limit = (
        format_amount(amount, mandate.currency)
        for amount in (period.spent, period.held, period.limit)
    )
    staff_alert(
        key=_key(period),
        subject=f"{100 * period.used // period.limit}% of this {mandate.every}'s budget is used: "
        f"{mandate.name or mandate.id}",
        text=f"Of {limit} for {period.days}, agent {mandate.agent_id} has spent {spent}, and "
        f"{held} is held for open orders.\n"
        f"{settings.KAVACH_BASE_URL}/admin/kernel/mandate/{mandate.id}/change/",
        to=Role.OWNER,
    )
