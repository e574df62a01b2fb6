"""Running fixed SQL on Django's connection, in its transaction, but past its cursor.

That cursor costs more than SQLite takes to run a statement. It is used only while something is
watching the queries, as in debug mode. Statements are written with `%s`, as for Django.
"""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.sqlite3 import base  # noqa: F401 (its adapter is replaced below)

Statement = tuple[str, Sequence[object]]

_NAMED = re.compile(r"%\((\w+)\)s")


def run(sql: str, params: Sequence[object]) -> Any:
    """The cursor, with the statement's rows or its row count."""
    return _run(connections[DEFAULT_DB_ALIAS], sql, params)


def run_named(sql: str, params: Mapping[str, object]) -> Any:
    """The same for a statement whose parameters are written `%(name)s`."""
    positional, names = _without_names(sql)
    return run(positional, [params[name] for name in names])


def write(*statements: Statement) -> int:
    """Run writes to different tables, in no particular order, and count the rows they changed.

    PostgreSQL gets them as one statement, since each round trip is made under a wallet's lock.
    """
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "sqlite" or len(statements) < 2:
        return sum(_run(database, *statement).rowcount for statement in statements)
    sql = _as_one(*(sql for sql, _ in statements))
    params = [value for _, values in statements for value in values]
    return int(_run(database, sql, params).fetchone()[0])


def _run(database: Any, sql: str, params: Sequence[object]) -> Any:
    if database.queries_logged or database.execute_wrappers:
        cursor = database.cursor()
        cursor.execute(sql, params)
        return cursor
    if database.in_atomic_block:
        database.validate_no_broken_transaction()
    else:
        database.ensure_connection()
    with database.wrap_database_errors:
        if database.vendor == "sqlite":
            return database.connection.execute(_with_marks(sql, "?"), params)
        cursor = database.Database.RawCursor(database.connection)
        return cursor.execute(_with_marks(sql, "${}"), params)


@lru_cache(maxsize=128)
def _without_names(sql: str) -> tuple[str, list[str]]:
    return _NAMED.sub("%s", sql), _NAMED.findall(sql)


@lru_cache(maxsize=256)
def _with_marks(sql: str, mark: str) -> str:
    """In the database's own notation for parameters."""
    return sql % tuple(mark.format(n + 1) for n in range(sql.replace("%%", "").count("%s")))


@lru_cache(maxsize=64)
def _as_one(*writes: str) -> str:
    steps = ", ".join(f"step{n} AS ({sql} RETURNING 1)" for n, sql in enumerate(writes))
    counts = " + ".join(f"(SELECT COUNT(*) FROM step{n})" for n in range(len(writes)))
    return f"WITH {steps} SELECT {counts}"


@lru_cache(maxsize=16)
def _as_text(moment: datetime) -> str:
    """As Django stores it in SQLite. A transaction writes the same moment many times."""
    return str(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment)


sqlite3.register_adapter(datetime, _as_text)
