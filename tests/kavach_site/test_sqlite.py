import fcntl
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler

from kavach_site.settings.database import _sqlite
from kernel.errors import UnavailableError


@pytest.fixture
def connect(tmp_path, django_db_blocker):
    def connect(timeout=60):
        config = _sqlite() | {"NAME": tmp_path / "db"}
        config["OPTIONS"]["timeout"] = timeout
        return ConnectionHandler({"default": config})["default"]

    with django_db_blocker.unblock():
        connect().cursor().execute("CREATE TABLE counter AS SELECT 0 AS n")
        yield connect


def begin(database):
    database.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
    return database


def test_racing_writers_lose_no_update(connect):
    def add_ten(_):
        database = connect()
        for _ in range(10):
            [n] = begin(database).cursor().execute("SELECT n FROM counter").fetchone()
            database.cursor().execute("UPDATE counter SET n = %s", [n + 1])
            database.commit()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_ten, range(8)))
    assert connect().cursor().execute("SELECT n FROM counter").fetchone() == (80,)


@pytest.mark.parametrize("ending", ["commit", "rollback", "close"])
def test_a_writer_keeps_its_turn_until_its_transaction_ends(connect, tmp_path, ending):
    holder = begin(connect())
    with pytest.raises(OperationalError, match="locked"):
        begin(connect(timeout=0.01))
    with (tmp_path / "db-turn").open() as other_process, pytest.raises(BlockingIOError):
        fcntl.flock(other_process, fcntl.LOCK_EX | fcntl.LOCK_NB)
    getattr(holder, ending)()
    begin(connect(timeout=0.01)).close()


def test_an_old_sqlite_is_refused_in_a_sentence(connect, monkeypatch):
    monkeypatch.setattr("sqlite3.dbapi2.sqlite_version_info", (3, 34, 1))
    with pytest.raises(UnavailableError, match=r"needs SQLite 3\.35 or later, and this is 3\.34"):
        connect().cursor()
    monkeypatch.setattr("sqlite3.dbapi2.sqlite_version_info", (3, 35, 0))
    connect().cursor()
