"""The real `kavach serve` process, on SQLite."""

import json
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support.processes import Installation, eventually


@pytest.fixture(scope="module")
def server(install):
    return install(KAVACH_LOG_FORMAT="json").start()


def rows(installation, query):
    with closing(sqlite3.connect(installation.home / "kavach.sqlite3")) as database:
        return database.execute(query).fetchall()


def identity(installation):
    """What must survive a restart, and a backup."""
    return (
        {key.name: key.read_bytes() for key in (installation.home / "keys").iterdir()},
        rows(installation, "SELECT username, password FROM auth_user"),
        rows(installation, "SELECT id, balance FROM kernel_wallet"),
        rows(installation, "SELECT hash FROM kernel_event ORDER BY id"),
    )


def test_the_first_start_makes_the_sandbox_and_a_user_who_can_sign_in(server, page, sign_in):
    assert f"{server.url}/inbox/" in server.web.log.read_text()
    roles = rows(server, "SELECT name FROM auth_group g, auth_user_groups WHERE g.id = group_id")
    assert sorted(roles) == [("approver",), ("auditor",), ("operator",), ("owner",)]
    assert rows(server, "SELECT id FROM kernel_wallet") == [("kavach_sandbox",)]
    sign_in(page, server)
    assert page.url == f"{server.url}/admin/"
    assert page.outside_requests == []


def test_a_reply_and_its_log_line_share_an_id(server):
    request_id = server.http.get("/nowhere?key=hunter2").headers["X-Request-ID"]
    [line] = [line for line in server.web.output.splitlines() if request_id in line]
    assert json.loads(line).items() >= {"path": "/nowhere", "status": 404}.items()
    assert "hunter2" not in server.web.output


def test_one_id_joins_a_request_to_its_audit_event(server):
    key = server.python("from tests.support import cast; print(cast.buyer().api_key)").out.strip()
    headers = {"Authorization": f"Bearer {key}"}
    [mandate] = server.http.get("/v1/mandates", headers=headers).json()["items"]
    errand = {"mandate_id": mandate["id"], "goal": "Lamps"}
    reply = server.http.post("/v1/errands", json=errand, headers=headers)
    request_id = reply.headers["X-Request-ID"]
    assert rows(server, f"SELECT chain FROM kernel_event WHERE body LIKE '%{request_id}%'") == [
        (f"errand:{reply.json()['id']}",)
    ]
    assert key not in server.web.output


def test_a_second_server_is_refused_in_a_sentence(server):
    same_port = server.kavach("serve", "--port", server.port, check=False)
    assert same_port.status == 1
    assert same_port.err.startswith(f"Port {server.port} is in use")
    same_home = server.kavach("serve", "--port", 0, check=False)
    assert same_home.status == 1
    assert same_home.err.startswith("Another `kavach serve`")


def test_the_embedded_scheduler_and_worker_run_jobs(server):
    eventually(lambda: server.http.get("/health").json()["last"]["worker"])
    assert server.http.get("/health").json()["status"] == "ok"


def test_a_backup_of_the_running_server_restores_with_its_keys(server, tmp_path):
    backup, copy = tmp_path / "backup.zip", Installation(tmp_path)
    server.kavach("backup", backup)
    assert backup.stat().st_mode & 0o777 == 0o600
    copy.kavach("restore", backup)
    assert identity(copy) == identity(server)
    assert {key.stat().st_mode & 0o777 for key in (copy.home / "keys").iterdir()} == {0o600}

    proxy = {"KAVACH_TLS_PROXY": "on", "KAVACH_BASE_URL": "https://kavach.example.com"}
    assert "no issues" in copy.kavach("check", "--deploy", **proxy).out


def test_either_signal_stops_it_cleanly_and_a_restart_keeps_everything(server):
    before = identity(server)
    assert server.web.stop(signal.SIGINT) == 0
    server.web.start()
    assert server.http.get("/health").status_code == 200
    assert "Password" not in server.web.output
    assert identity(server) == before
    assert server.web.stop(signal.SIGTERM) == 0
    assert "Traceback" not in server.web.log.read_text()
    assert '"ERROR"' not in server.web.log.read_text()
