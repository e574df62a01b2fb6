from datetime import timedelta

import pytest
from django.db import OperationalError

from agents.models import Run
from approvals.models import Delivery, Lane
from kernel import clock
from kernel.models import Heartbeat, UnsealedHead
from tests.support import cast

pytestmark = pytest.mark.django_db

LONG_AGO = clock.now() - timedelta(days=1)


@pytest.fixture(autouse=True)
def _running_for_a_day(monkeypatch):
    monkeypatch.setattr("kavach_site.operations.health._STARTED", LONG_AGO)
    UnsealedHead.objects.all().delete()
    Heartbeat.objects.all().delete()
    for name in ("worker", "sweep"):
        Heartbeat.objects.create(name=name, at=clock.now())


def test_the_bare_address_leads_to_the_console(client):
    assert client.get("/").url == "/admin/"


def problems(client):
    reply = client.get("/health")
    assert reply.status_code == (503 if reply.json()["problems"] else 200)
    return reply.json()["problems"]


def test_progress_is_healthy(client):
    assert client.get("/health").json().items() >= {"status": "ok", "rail": "simulated"}.items()


@pytest.mark.parametrize("name", ["worker", "sweep"])
def test_a_job_that_stopped_or_never_ran_is_a_stall(client, name):
    Heartbeat.objects.filter(name=name).update(at=LONG_AGO)
    assert problems(client) == [f"No {name} job has finished for over 120 s."]
    Heartbeat.objects.filter(name=name).delete()
    assert problems(client) == [f"No {name} job has finished for over 120 s."]


def test_time_switched_off_is_no_stall_unless_the_workers_are_elsewhere(
    client, monkeypatch, settings
):
    monkeypatch.setattr("kavach_site.operations.health._STARTED", clock.now())
    Heartbeat.objects.update(at=LONG_AGO)
    assert problems(client) == []
    settings.REDIS_URL = "redis://127.0.0.1"
    assert len(problems(client)) == 2


def test_old_pending_work_is_a_stall(client):
    UnsealedHead.objects.create(chain="wallet:w", seq=1, hash="0", created_at=clock.now())
    assert problems(client) == []
    UnsealedHead.objects.update(created_at=LONG_AGO)
    assert problems(client) == ["Work on unsealed_events has waited for over 120 s."]


def test_a_run_is_a_stall_only_while_it_is_overdue_and_unfinished(client):
    buyer, tomorrow = cast.buyer(), clock.now() + timedelta(days=1)
    Run.objects.create(
        id="run",
        agent=buyer.agent,
        mandate=buyer.mandate,
        plan={},
        created_at=LONG_AGO,
        due_at=tomorrow,
    )
    assert client.get("/health").json()["oldest_pending_seconds"]["runs"] == 0
    Run.objects.update(due_at=LONG_AGO)
    assert problems(client) == ["Work on runs has waited for over 120 s."]
    Run.objects.update(exit="ordered")  # its order waits for a person
    assert problems(client) == []


def test_a_failed_audit_shows_without_its_details(client):
    Heartbeat.objects.create(name="audit", at=clock.now(), ok=False, detail="wallet:secret")
    assert problems(client) == ["The last audit job failed."]
    assert "secret" not in client.get("/health").text


def test_a_database_outage_is_down(client, monkeypatch):
    def fail():
        raise OperationalError("connection to db.internal failed")

    monkeypatch.setattr("kavach_site.operations.views.health_measure", fail)
    assert problems(client) == ["The database is unavailable."]


def test_a_heartbeat_from_before_the_clock_was_put_back_proves_nothing(client):
    Heartbeat.objects.filter(name="sweep").update(at=clock.now() + timedelta(days=1))
    assert problems(client) == ["No sweep job has finished for over 120 s."]


def test_a_delivery_is_a_stall_only_while_nothing_but_a_worker_is_missing(client):
    Delivery.objects.create(id="msg", lane="mail", due_at=LONG_AGO, created_at=LONG_AGO)
    assert problems(client) == ["Work on deliveries has waited for over 120 s."]
    later = clock.now() + timedelta(hours=1)
    Lane.objects.create(name="mail", busy_until=LONG_AGO, resting_until=later)
    assert problems(client) == []
