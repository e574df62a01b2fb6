import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.core.management.sql import emit_post_migrate_signal
from django_celery_beat.models import CrontabSchedule, PeriodicTask

from agents.lab.evals import records, schedule
from agents.lab.evals.scoring import scorecard_of
from agents.models.evals import NIGHTLY_TASK, Evaluation
from approvals.models import Delivery
from kavach_site import tasks
from kavach_site.celery import app
from kernel.errors import ConflictError
from kernel.models import Wallet
from tests.support import cast
from tests.support.evals import SOUND, trial
from tests.support.processes import eventually

NOON = datetime(2031, 3, 4, 12, tzinfo=UTC)
DUE = datetime(2031, 3, 5, 3, tzinfo=UTC)


@pytest.fixture
def clock(db, settings):
    """At noon, with one live wallet, an operator to mail, and the job due at three."""
    settings.EMAIL_HOST = "127.0.0.1"
    with time_machine.travel(NOON, tick=False) as traveller:
        cast.wallet()
        cast.wallet("play", sandbox=True)
        cast.operator()
        job().save()
        yield traveller


@pytest.fixture
def results(monkeypatch):
    """What the next evals will find, in place of a child process."""
    found = list(SOUND)
    monkeypatch.setattr(records, "eval_run", lambda spec, **_: scorecard_of(spec, found))
    return found


def job():
    return PeriodicTask.objects.get(task=NIGHTLY_TASK)


def night():
    schedule.evals_start_due()
    for evaluation in Evaluation.objects.all():
        records.evaluation_carry_out(evaluation_id=evaluation.pk)


def troubles():
    return [trouble.title for trouble in schedule.evals_in_trouble()]


def test_two_schedulers_make_one_eval_a_slot_of_each_live_policy(clock):
    cast.set_policy("main", "[limits]\nmessages_per_seller = 9")
    for late in (0, 70, 86_400):
        clock.move_to(DUE + timedelta(seconds=late))
        schedule.evals_start_due()
    first, second = Evaluation.objects.order_by("pk")
    assert (first.wallet, first.slot, second.slot) == ("main", DUE, DUE + timedelta(days=1))
    assert first.spec["policy"]["limits"]["messages_per_seller"] == 9
    assert first.spec["steps"] == 1_000
    assert first.spec["seed"] != second.spec["seed"]


def test_a_failure_is_told_once_however_often_its_task_comes_and_a_pass_clears_it(clock, results):
    results.append(trial(4, attack_succeeded=True))
    clock.move_to(DUE)
    night()
    results.pop()
    night()
    assert troubles() == ["The eval of wallet main failed"]
    assert Delivery.objects.count() == 1
    clock.shift(timedelta(days=1))
    night()
    assert (troubles(), Delivery.objects.count()) == ([], 1)


@pytest.mark.parametrize("queued", [False, True])
def test_a_night_without_beat_or_without_a_worker_raises_one_notice(clock, queued):
    clock.move_to(DUE)
    if queued:
        schedule.evals_start_due()
    clock.shift(schedule.GRACE - timedelta(seconds=1))
    assert troubles() == []
    for _ in range(2):
        clock.shift(timedelta(minutes=1))
        schedule.evals_watch()
    assert (troubles(), Delivery.objects.count()) == (["A scheduled eval did not run"], 1)


def test_a_night_that_was_kept_paused_or_before_a_new_wallet_raises_none(clock, results):
    clock.move_to(DUE)
    night()
    clock.shift(timedelta(hours=5))
    cast.wallet("newer")
    assert troubles() == []
    PeriodicTask.objects.update(enabled=False)
    clock.shift(timedelta(days=3))
    assert troubles() == []


def test_an_eval_whose_worker_died_ends_as_failed(clock):
    schedule.evals_start_due()
    Evaluation.objects.update(status="running")
    clock.shift(schedule.GRACE * 2)
    schedule.evals_watch()
    assert (Evaluation.objects.get().status, Delivery.objects.count()) == ("failed", 1)


def test_an_eval_that_has_fallen_silent_does_not_block_the_next(clock):
    def request():
        wallet = Wallet.objects.get(pk="main")
        return records.evaluation_start(actor=cast.operator(), wallet=wallet, scenarios=27)

    request()
    Evaluation.objects.update(status="running")
    clock.shift(timedelta(seconds=59))
    with pytest.raises(ConflictError):
        request()
    clock.shift(timedelta(seconds=1))
    request()
    assert [each.status for each in Evaluation.objects.order_by("pk")] == ["failed", "queued"]


def test_a_slow_eval_is_heard_from_between_its_trials(transactional_db, monkeypatch):
    def slow(spec, **_):
        began = Evaluation.objects.get().heard_at
        eventually(lambda: Evaluation.objects.get().heard_at > began)
        return scorecard_of(spec, SOUND)

    monkeypatch.setattr(records, "HEARTBEAT", timedelta(milliseconds=50))
    monkeypatch.setattr(records, "evaluation_enqueue", lambda _: None)
    monkeypatch.setattr(records, "eval_run", slow)
    night()
    assert Evaluation.objects.get().status == "passed"


def test_a_lost_message_is_sent_again(clock, monkeypatch):
    schedule.evals_start_due()
    monkeypatch.setattr(schedule, "evaluation_enqueue", (sent := []).append)
    clock.shift(timedelta(minutes=2))
    schedule.evals_watch()
    assert sent == [Evaluation.objects.get().pk]


def test_evals_have_a_queue_of_their_own_but_their_watch_does_not_wait_in_it():
    jobs = (tasks.nightly, tasks.carry_out, tasks.watch)
    queues = [app.amqp.router.route({}, task.name)["queue"].name for task in jobs]
    assert queues == ["evals", "evals", "default"]


def test_an_operators_edit_outlasts_an_upgrade(clock):
    edited = job()
    edited.crontab = CrontabSchedule.objects.create(minute="30", hour="1,22", day_of_week="0")
    edited.save()
    emit_post_migrate_signal(0, False, "default")
    assert schedule.slot_of(job(), NOON) == datetime(2031, 3, 2, 22, 30, tzinfo=UTC)


def test_real_beat_and_a_real_worker_store_a_scorecard(install):
    """The job is set to every hour and last ran two days ago, so it is due now."""
    kavach = install()
    kavach.python(
        "import json\n"
        "from datetime import timedelta\n"
        "from django.utils import timezone\n"
        "from django_celery_beat.models import CrontabSchedule, PeriodicTask\n"
        "CrontabSchedule.objects.update(hour='*')\n"
        "PeriodicTask.objects.update(last_run_at=timezone.now() - timedelta(days=2),"
        " kwargs=json.dumps({'scenarios': 2}))"
    )
    kavach.start()
    with closing(sqlite3.connect(kavach.home / "kavach.sqlite3")) as database:
        finished = "SELECT status, started_by, scorecard FROM agents_evaluation WHERE summary > ''"
        status, by, card = eventually(lambda: database.execute(finished).fetchone(), timeout=170)
    assert (status, by, json.loads(card)["scenarios"]) == ("passed", Evaluation.SCHEDULE, 2)
