"""Reading a database that others are writing: one moment of it, a page at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection, models, transaction
from pydantic import ValidationError

M = TypeVar("M", bound=models.Model)

# Our tables of over a megabyte that have no statistics, or of which a fifth has changed since.
_MISJUDGED = """
    SELECT c.oid::regclass::text FROM pg_stat_user_tables t JOIN pg_class c ON c.oid = t.relid
    WHERE t.schemaname = current_schema() AND t.relname LIKE 'kernel%'
    AND pg_has_role(c.relowner, 'USAGE') AND current_setting('transaction_read_only') = 'off'
    AND pg_relation_size(c.oid) > 1e6 AND (
        t.n_mod_since_analyze > c.reltuples / 5
        OR NOT EXISTS (
            SELECT FROM pg_stats WHERE schemaname = t.schemaname AND tablename = t.relname
        )
    )"""


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same commits, and no writer waits for it. Only read in it."""
    if _is_in_transaction():
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            _execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        _execute("BEGIN DEFERRED")  # `atomic` would take SQLite's one write lock
        try:
            yield
        finally:
            _execute("ROLLBACK")


@contextmanager
def long_snapshot() -> Iterator[None]:
    """A snapshot in which to read many pages.

    After a restore or a burst of writes, PostgreSQL's statistics are missing or old until
    autovacuum comes round. It then reads the rest of a table for each page, so they are renewed.
    """
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute(_MISJUDGED)
            if tables := [name for (name,) in cursor.fetchall()]:
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
    with snapshot():
        yield


def pages(rows: models.QuerySet[M], size: int = 200) -> Iterator[list[M]]:
    """By primary key. Unlike a cursor, this stays small behind a connection pooler too."""
    rows = rows.order_by("pk")
    page = list(rows[:size])
    while page:
        yield page
        page = list(rows.filter(pk__gt=page[-1].pk)[:size]) if len(page) == size else []


def unreadable(error: Exception) -> str:
    if isinstance(error, ValidationError):
        place = ".".join(map(str, error.errors()[0]["loc"]))
        return f"The stored value of {place} is of the wrong type."
    return f"A stored value is of the wrong type ({error})."


def _is_in_transaction() -> bool:
    """Django does not know of the one that a snapshot begins on SQLite."""
    return connection.in_atomic_block or getattr(connection.connection, "in_transaction", False)


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)
