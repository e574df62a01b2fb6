"""Beat's scheduler, which leaves dead work in neither its table nor the queue."""

import logging
from typing import Any

from django_celery_beat.models import PeriodicTask
from django_celery_beat.schedulers import DatabaseScheduler
from kombu.exceptions import OperationalError

from kernel import clock

logger = logging.getLogger(__name__)

MAX_BACKLOG = 1_000


class Scheduler(DatabaseScheduler):
    def setup_schedule(self) -> None:
        # Only the settings make jobs with an interval, so any other is from an earlier version.
        at_intervals = PeriodicTask.objects.filter(interval__isnull=False)
        at_intervals.exclude(name__in=self.app.conf.beat_schedule).delete()
        super().setup_schedule()  # type: ignore[no-untyped-call]

    def tick(self, *args: Any, **kwargs: Any) -> Any:
        """After the clock is put back, a job would wait for the time at which it last ran."""
        now = clock.now()
        for entry in (self._schedule or {}).values():
            if entry.model.last_run_at > now:
                entry.last_run_at = entry.model.last_run_at = now
                self._dirty.add(entry.name)
                self._heap = None  # type: ignore[assignment]
        return super().tick(*args, **kwargs)

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        """A sweep does all that is due, so one more behind a long queue would add nothing."""
        broker: Any = self.connection
        errors = (OperationalError, *broker.connection_errors, *broker.channel_errors)
        try:
            queue = producer.channel.queue_declare(self.app.conf.task_default_queue)
        except errors as error:
            logger.warning("The job %r was not sent: %s", entry.name, error)
            return
        if queue.message_count < MAX_BACKLOG or entry.name not in self.app.conf.beat_schedule:
            super().apply_entry(entry, producer)
