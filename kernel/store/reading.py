"""Reading a database that others are writing: one moment of it, a page at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection, models, transaction
from pydantic import ValidationError

M = TypeVar("M", bound=models.Model)


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same commits, and no writer waits for it. Only read in it."""
    if connection.in_atomic_block:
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


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)
