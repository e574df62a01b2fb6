from unittest import mock

import psycopg
import pytest
from django.db import connection
from django.db.utils import ConnectionHandler

from kavach_site.console.common.display import url_of
from kavach_site.settings import database
from tests.support import cast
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


@pytest.mark.parametrize(("theirs", "timeout"), [("0", "10s"), ("3s", "3s")])
def test_a_session_reads_what_is_committed_and_gives_up_on_locks(
    monkeypatch, django_db_blocker, theirs, timeout
):
    with scratch_database() as url, django_db_blocker.unblock():
        with psycopg.connect(url) as administrator:
            alter = f"ALTER DATABASE {administrator.info.dbname} SET"
            administrator.execute(f"{alter} default_transaction_isolation = 'repeatable read'")
            administrator.execute(f"{alter} lock_timeout = '{theirs}'")
        monkeypatch.setattr(database.env, "DATABASE_URL", url)
        pooled = ConnectionHandler({"default": {}, "pooled": database._postgresql()})["pooled"]

        def show(name):
            return pooled.cursor().execute(f"SHOW {name}").fetchone()[0]

        try:
            assert show("lock_timeout") == timeout
            assert show("transaction_isolation") == "read committed"
            pooled.cursor().execute("RESET ALL")  # as a pooler's next connection would be
            pooled.set_autocommit(False)
            assert show("transaction_isolation") == "read committed"
        finally:
            pooled.close()
            pooled.close_pool()


@pytest.mark.django_db(transaction=True)
def test_every_door_names_a_lock_timeout(client, kavach):
    bot = cast.buyer()
    client.force_login(cast.owner().user)
    errand = {"mandate_id": bot.mandate.id, "goal": "Pens"}
    arguments = {"name": "start_errand", "arguments": errand}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": arguments}
    headers = bot.headers | {"Accept": "application/json, text/event-stream"}
    fund = "wallet", "fund", "main", "1.00", "--as", "owner"
    connection.close()
    connection.close_pool()
    impatient = {"options": "-c lock_timeout=20ms"}
    with (
        mock.patch.dict(connection.settings_dict["OPTIONS"], impatient),
        psycopg.connect(**connection.get_connection_params()) as rival,
    ):
        rival.execute("SELECT 1 FROM kernel_wallet FOR UPDATE")
        replies = [
            client.post("/v1/errands", errand, "application/json", headers=headers),
            client.post(url_of(bot.mandate.wallet, "fund"), {"amount": "1", "key": "k"}),
        ]
        tool = client.post("/mcp", call, "application/json", headers=headers).json()["result"]
        command = kavach(*fund)
        connection.close()
        connection.close_pool()
    assert {(each.status_code, each.json()["code"]) for each in replies} == {(503, "lock_timeout")}
    assert tool["structuredContent"]["code"] == "lock_timeout"
    assert (command.status, "held a lock for too long" in command.err) == (1, True)
    assert kavach(*fund, "--json").json["balance"] == 1_000_100
