import psycopg
import pytest
from django.db.utils import ConnectionHandler

from kavach_site.settings import database
from tests.support.fixtures.servers import scratch_database

pytestmark = pytest.mark.postgres


@pytest.mark.parametrize("prepare", [True, False])
def test_a_poolful_of_dead_connections_costs_no_request(monkeypatch, django_db_blocker, prepare):
    with scratch_database() as url, django_db_blocker.unblock():
        monkeypatch.setattr(database.env, "DATABASE_URL", url)
        monkeypatch.setattr(database.env, "KAVACH_DB_PREPARE", prepare)
        config = database._postgresql()
        config["OPTIONS"]["pool"]["min_size"] = 8
        pooled = ConnectionHandler({"default": {}, "pooled": config})["pooled"]
        try:
            pooled.pool.open(wait=True)
            with psycopg.connect(url) as administrator:
                administrator.execute(
                    "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity "
                    "WHERE datname = current_database() AND pid <> pg_backend_pid()"
                )
            cursor = pooled.cursor()
            for number in range(10):
                assert cursor.execute("SELECT %s", [number]).fetchone() == (number,)
            prepared = cursor.execute("SELECT name FROM pg_prepared_statements").fetchall()
            assert bool(prepared) == prepare
        finally:
            pooled.close()
            pooled.close_pool()
