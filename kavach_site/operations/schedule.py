"""When recurring jobs run.

django-celery-beat's own pages can run any task with any arguments. Here nobody can add a job or
change what one does, and the jobs that guard the money cannot be changed at all.
"""

from celery.schedules import ParseException, crontab, crontab_parser
from django.conf import settings
from django.db import transaction
from django_celery_beat.models import CrontabSchedule, PeriodicTask

from kernel.access import Actor, Role, require_role
from kernel.errors import ForbiddenError, InvalidError
from kernel.services.journal import journal_note
from kernel.services.revisions import require_revision, revision_of

_CRON_FIELDS = ("minute", "hour", "day_of_month", "month_of_year", "day_of_week")


def is_adjustable(job: PeriodicTask) -> bool:
    """Beat writes the entries of its settings, and Celery's own, afresh at each start."""
    return job.name not in settings.CELERY_BEAT_SCHEDULE and not job.name.startswith("celery.")


@transaction.atomic
def schedule_set(
    *, actor: Actor, job: PeriodicTask, cron: str, enabled: bool, revision: str | None = None
) -> None:
    require_role(actor, Role.OPERATOR)
    if not is_adjustable(job):
        raise ForbiddenError("fixed_job", "Kavach needs this job, so its schedule is fixed.")
    job = PeriodicTask.objects.select_for_update().get(pk=job.pk)
    before = _view(job)
    require_revision(revision, schedule_revision(job))
    job.crontab, job.enabled = _crontab(cron), enabled
    job.interval = job.solar = job.clocked = None
    job.save()  # type: ignore[no-untyped-call]
    after = _view(job)
    journal_note(actor=actor, action="schedule.changed", job=job.name, before=before, after=after)


def schedule_revision(job: PeriodicTask) -> str:
    return revision_of(_view(job))


def _view(job: PeriodicTask) -> dict[str, object]:
    return {"when": schedule_words(job), "enabled": job.enabled}


def _crontab(cron: str) -> CrontabSchedule:
    try:
        parts = dict(zip(_CRON_FIELDS, cron.split(), strict=True))
        if "7" in parts["day_of_week"]:  # Sunday in cron, which Celery knows only as 0
            days = {day % 7 for day in crontab_parser(8).parse(parts["day_of_week"])}
            parts["day_of_week"] = ",".join(map(str, sorted(days)))
        schedule = crontab(**parts)
        schedule.remaining_estimate(schedule.now())  # 30 February would stop beat itself
    except (ParseException, ValueError, RuntimeError):
        message = f"{cron!r} is not a time that ever comes; write five fields, like 0 3 * * *."
        raise InvalidError("invalid_cron", message, "cron") from None
    same = CrontabSchedule.objects.filter(**parts, timezone="UTC").first()
    return same or CrontabSchedule.objects.create(**parts, timezone="UTC")


def cron_of(job: PeriodicTask) -> str:
    return " ".join(getattr(job.crontab, name) for name in _CRON_FIELDS) if job.crontab else ""


def schedule_words(job: PeriodicTask) -> str:
    return job.crontab.human_readable if job.crontab else str(job.scheduler).capitalize()
