"""Fixed SQL on Django's cursor.

Compiling a query costs the ORM several times what running it costs the database, so a checkout's
few statements are written out. Use the ORM for anything that it can say as plainly.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper

Statement = tuple[str, Sequence[object]]


class ContendedError(Exception):
    """A row no longer has what the decision saw. Roll back and decide again."""


def fetch(sql: str, params: Sequence[Any] | Mapping[str, Any] = ()) -> list[tuple[Any, ...]]:
    database = connections[DEFAULT_DB_ALIAS]
    if isinstance(params, Mapping):
        params = dict(zip(params, _adapted(database, params.values()), strict=True))
    else:
        params = _adapted(database, params)
    with _cursor(database) as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())


def execute(sql: str, params: Sequence[Any]) -> None:
    """For a write that may change any number of rows."""
    database = connections[DEFAULT_DB_ALIAS]
    with _cursor(database) as cursor:
        cursor.execute(sql, _adapted(database, params))


def write(new_rows: Sequence[models.Model], updates: Sequence[Statement]) -> None:
    """Insert the rows, and run updates that must each change one row of a different table.

    PostgreSQL gets it all as one statement, since each round trip is made under a wallet's lock.
    """
    database = connections[DEFAULT_DB_ALIAS]
    statements = [_insertion(model, list(rows)) for model, rows in groupby(new_rows, type)]
    statements += updates
    changed = 0
    with _cursor(database) as cursor:
        if database.vendor == "postgresql" and len(statements) > 1:
            params: list[Any] = [value for _, values in statements for value in values]
            cursor.execute(_as_one(*(sql for sql, _ in statements)), params)
            [changed] = cursor.fetchone()
        else:
            for sql, values in statements:
                cursor.execute(sql, _adapted(database, values))
                changed += cursor.rowcount
    if changed != len(new_rows) + len(updates):
        raise ContendedError
    for row in new_rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _cursor(database: BaseDatabaseWrapper) -> CursorWrapper:
    if database.vendor != "postgresql":
        return database.cursor()
    from kernel.store.postgresql import fixed_cursor  # SQLite's users never load psycopg

    return fixed_cursor(database)


def _adapted(database: BaseDatabaseWrapper, values: Iterable[Any]) -> list[Any]:
    """Times as the ORM stores them, which on SQLite is text without a zone."""
    adapt = database.ops.adapt_datetimefield_value
    return [adapt(value) if isinstance(value, datetime) else value for value in values]


def _insertion(model: type[models.Model], rows: list[models.Model]) -> Statement:
    """For a model of plain columns. Automatic ids are not read back."""
    names = _columns(model)
    return _insert_sql(model, len(rows)), [row.__dict__[name] for row in rows for name in names]


@cache
def _columns(model: type[models.Model]) -> list[str]:
    meta = model._meta
    return [field.attname for field in meta.concrete_fields if field is not meta.auto_field]


@lru_cache(maxsize=128)
def _insert_sql(model: type[models.Model], count: int) -> str:
    columns = ", ".join(f'"{name}"' for name in _columns(model))
    row = ", ".join(["%s"] * len(_columns(model)))
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES " + ", ".join(
        [f"({row})"] * count
    )


@lru_cache(maxsize=64)
def _as_one(*writes: str) -> str:
    steps = ", ".join(f"step{n} AS ({sql} RETURNING 1)" for n, sql in enumerate(writes))
    counts = " + ".join(f"(SELECT COUNT(*) FROM step{n})" for n in range(len(writes)))
    return f"WITH {steps} SELECT {counts}"
