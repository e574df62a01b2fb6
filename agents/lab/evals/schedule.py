"""The nightly eval, and noticing when it fails or does not happen."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from django.conf import settings
from django.db.models import Max
from django.urls import reverse
from django_celery_beat.models import PeriodicTask

from agents.lab.evals.records import (
    evaluation_enqueue,
    evaluation_schedule,
    evaluations_end_abandoned,
)
from agents.lab.evals.spec import DEFAULT_SCENARIOS
from agents.models.evals import NIGHTLY_TASK, Evaluation
from approvals.notify import staff_alert
from kernel import clock
from kernel.models import Wallet

# How late a scheduled eval may start.
GRACE = timedelta(hours=1)
_REQUEUE_AFTER = timedelta(minutes=1)
_CLOCK_SKEW = timedelta(seconds=5)
_LONGEST_CRON_DAYS = 366 * 40  # 29 February on a given weekday

Status = Evaluation.Status


@dataclass(frozen=True)
class Trouble:
    key: str
    title: str
    detail: str
    since: datetime
    url: str
    # Whose policy to run again. Empty for the default policy.
    wallet: str


def evals_start_due(*, scenarios: int = DEFAULT_SCENARIOS) -> None:
    """One for each live wallet or, until there is one, for the default policy."""
    now, job = clock.now(), _job()
    slot = slot_of(job, now + _CLOCK_SKEW) if job else None
    slot = slot or now.replace(second=0, microsecond=0)
    wallets: list[Wallet | None] = list(Wallet.objects.filter(sandbox=False))
    for wallet in wallets or [None]:
        evaluation_schedule(wallet=wallet, slot=slot, scenarios=scenarios)


def evals_watch() -> None:
    """Queue again what was lost, end what was abandoned, and tell staff of what never ran."""
    now, unfinished = clock.now(), Evaluation.objects.filter(finished_at=None)
    evaluations_end_abandoned()
    if not unfinished.filter(status=Status.RUNNING).exists():
        lost = unfinished.filter(heard_at__lt=now - _REQUEUE_AFTER)
        for evaluation_id in lost.values_list("pk", flat=True):
            unfinished.filter(pk=evaluation_id).update(heard_at=now)
            evaluation_enqueue(evaluation_id)
    if missed := _missed():
        text = f"{missed.detail}\n\n{settings.KAVACH_BASE_URL}{missed.url}"
        staff_alert(key=missed.key, subject="Kavach's scheduled eval did not run", text=text)


def evals_in_trouble() -> list[Trouble]:
    """Each policy whose latest eval by a worker failed, and the schedule if it was not kept."""
    ended = Evaluation.objects.exclude(finished_at=None).exclude(started_by=Evaluation.COMMAND)
    if Wallet.objects.filter(sandbox=False).exists():
        ended = ended.exclude(wallet="")  # the default policy is no longer run every night
    latest = ended.values("wallet").annotate(last=Max("pk")).values("last")
    failed = ended.filter(pk__in=latest, status=Status.FAILED).defer("scorecard")
    troubles = [
        Trouble(
            f"eval:{each.pk}",
            f"The eval of {each.subject} failed",
            each.summary,
            each.finished_at or each.created_at,
            each.path,
            each.wallet,
        )
        for each in failed
    ]
    return [*troubles, *filter(None, [_missed()])]


def slot_of(job: PeriodicTask, moment: datetime) -> datetime | None:
    """The last time, up to `moment`, at which the job was due."""
    if job.interval:
        every: timedelta = job.interval.schedule.run_every
        return moment - (moment - datetime.fromtimestamp(0, UTC)) % every
    if job.crontab is None:
        return None
    cron, zone = job.crontab.schedule, job.crontab.timezone
    times = sorted(time(hour, minute) for hour in cron.hour for minute in cron.minute)
    today = moment.astimezone(zone).date()
    slots = (
        datetime.combine(day, at, zone)
        for day in (today - timedelta(days=back) for back in range(_LONGEST_CRON_DAYS))
        if day.month in cron.month_of_year
        and day.day in cron.day_of_month
        and day.isoweekday() % 7 in cron.day_of_week
        for at in reversed(times)
    )
    return next((slot for slot in slots if slot <= moment), None)


def _job() -> PeriodicTask | None:
    job: PeriodicTask | None = PeriodicTask.objects.filter(task=NIGHTLY_TASK).first()
    return job


def _missed() -> Trouble | None:
    job = _job()
    slot = slot_of(job, clock.now() - GRACE) if job and job.enabled else None
    if job is None or slot is None:
        return None
    # Beat saves the job when it sends it; any other change since means that it was not yet due.
    sent = job.last_run_at is not None and job.last_run_at >= slot
    if not sent and job.date_changed > slot:
        return None
    since = Evaluation.objects.filter(created_at__gte=slot - _CLOCK_SKEW)
    begun = since.exclude(status=Status.QUEUED).exclude(started_by=Evaluation.COMMAND)
    live = Wallet.objects.filter(sandbox=False, created_at__lt=slot)
    left_out = live.exclude(pk__in=begun.values("wallet")).order_by("pk").first()
    if (left_out is None and begun.exists()) or since.filter(status=Status.RUNNING).exists():
        return None
    return Trouble(
        f"eval-missed:{slot.isoformat()}",
        "A scheduled eval did not run",
        f"It was due at {slot.astimezone(UTC):%Y-%m-%d %H:%M} UTC. Check that beat and a worker "
        "are running, then press Run now.",
        slot,
        reverse("admin:agents_evaluation_changelist"),
        left_out.pk if left_out else "",
    )
