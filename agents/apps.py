from django.apps import AppConfig
from django.apps.registry import Apps
from django.db.models.signals import post_migrate


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        post_migrate.connect(_schedule_evals, sender=self)


def _schedule_evals(apps: Apps | None = None, **_: object) -> None:
    """Once, and not through beat's settings, which would undo an operator's edit at each start."""
    from django_celery_beat.models import CrontabSchedule, PeriodicTask

    from agents.models.evals import NIGHTLY_TASK

    migrated = apps is None or "periodictask" in apps.all_models["django_celery_beat"]
    if migrated and not PeriodicTask.objects.filter(task=NIGHTLY_TASK).exists():
        PeriodicTask.objects.create(
            name="Run the evals",
            task=NIGHTLY_TASK,
            crontab=CrontabSchedule.objects.create(minute="0", hour="3", timezone="UTC"),
            description="Attacks each live wallet's policy in a scratch database, with a new seed.",
        )
