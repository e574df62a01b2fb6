from datetime import timedelta

import pytest
from django_celery_beat.models import IntervalSchedule, PeriodicTask

from agents.models.evals import NIGHTLY_TASK
from kavach_site.celery import app
from kavach_site.scheduler import Scheduler
from kernel import clock

pytestmark = pytest.mark.django_db


@pytest.fixture
def start(monkeypatch):
    """Beat would close the test's connection, and write to the database again at exit."""
    monkeypatch.setattr("django_celery_beat.schedulers.close_old_connections", lambda: None)
    monkeypatch.setattr("django_celery_beat.schedulers.Finalize", lambda *_, **__: None)
    return lambda: Scheduler(app)


def test_a_job_of_an_earlier_version_is_dropped(start, settings):
    often = IntervalSchedule.objects.create(every=5, period="seconds")
    PeriodicTask.objects.create(name="Its old name", task="kernel.sweep", interval=often)
    start()
    names = PeriodicTask.objects.exclude(task=NIGHTLY_TASK).values_list("name", flat=True)
    assert sorted(names) == sorted(settings.CELERY_BEAT_SCHEDULE)


def test_jobs_do_not_pile_up_while_no_worker_takes_them(start, monkeypatch):
    monkeypatch.setattr("kavach_site.scheduler.MAX_BACKLOG", 3)
    scheduler = start()
    entry, producer = scheduler.schedule["Expire overdue orders"], scheduler.producer
    producer.channel.queue_purge("default")
    for _ in range(2):
        for _ in range(5):
            scheduler.apply_entry(entry, producer)
        assert producer.channel.queue_purge("default") == 3


def test_jobs_go_on_after_the_clock_steps_forward_and_back(start, time_machine, monkeypatch):
    def sent_at(moment):
        time_machine.move_to(moment, tick=False)
        sent = []
        monkeypatch.setattr(scheduler, "apply_entry", lambda entry, **_: sent.append(entry.task))
        while not scheduler.tick():
            pass
        return sent

    scheduler, now = start(), clock.now()
    assert "approvals.notify" in sent_at(now + timedelta(days=1))
    sent_at(now)
    assert {"approvals.notify", "kernel.seal"} <= set(sent_at(now + timedelta(seconds=6)))
