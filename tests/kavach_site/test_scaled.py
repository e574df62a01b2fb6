"""`serve`, `worker` and `beat` as separate processes, on PostgreSQL and Redis."""

import shutil

import psycopg
import pytest

from tests.support.fixtures.servers import scratch_database
from tests.support.processes import Installation, eventually

pytestmark = [pytest.mark.postgres, pytest.mark.redis]

NUDGE = """
from kavach_site.tasks import round_trip
from kombu.exceptions import OperationalError
try:
    round_trip.delay()
except OperationalError:
    print("not sent")
"""


@pytest.fixture(scope="module")
def server(install):
    server = install(scaled=True, KAVACH_STALL_SECONDS=3600)
    server.second_beat = server.process("beat", ready=server.beat.ready)
    return server.start()


def sql(installation, statement):
    with psycopg.connect(installation.env["DATABASE_URL"]) as database:
        cursor = database.execute(statement)
        return cursor.fetchall() if cursor.description else None


def test_two_schedulers_share_one_schedule_and_either_is_enough(server, settings):
    eventually(lambda: server.http.get("/health").json()["last"]["worker"])
    assert server.beat.stop() == 0
    sql(server, "DELETE FROM kernel_heartbeat")
    eventually(lambda: server.http.get("/health").json()["last"]["worker"])
    names = [name for (name,) in sql(server, "SELECT name FROM django_celery_beat_periodictask")]
    assert all(names.count(name) == 1 for name in settings.CELERY_BEAT_SCHEDULE)


def test_health_fails_while_the_worker_is_stopped(server):
    eventually(lambda: server.http.get("/health").json()["last"]["worker"])
    assert server.worker.stop() == 0
    sql(server, "UPDATE kernel_heartbeat SET at = at - interval '1 hour' WHERE name = 'worker'")
    stalled = server.http.get("/health")
    assert (stalled.status_code, stalled.json()["status"]) == (503, "stalled")

    server.worker.start()
    eventually(lambda: server.http.get("/health").status_code == 200)


def test_a_publisher_gives_up_on_a_dead_redis_and_jobs_resume_with_it(server):
    server.redis.kill()
    assert server.python(NUDGE).out == "not sent\n"
    sql(server, "DELETE FROM kernel_heartbeat")
    server.redis.start()
    eventually(lambda: server.http.get("/health").json()["last"]["worker"])


@pytest.mark.skipif(not shutil.which("pg_dump"), reason="needs PostgreSQL's pg_dump")
def test_a_backup_restores_into_a_new_database(server, tmp_path):
    server.kavach("backup", tmp_path / "backup.zip")
    with scratch_database() as url:
        copy = Installation(tmp_path, DATABASE_URL=url)
        copy.kavach("restore", tmp_path / "backup.zip")
        for query in (
            "SELECT hash FROM kernel_event ORDER BY id",
            "SELECT tgname FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1",
        ):
            assert sql(copy, query) == sql(server, query) != []
    keys = "keys/kernel.json"
    assert (copy.home / keys).read_bytes() == (server.home / keys).read_bytes()
