"""Model instances to and from hand-written SQL, on Django's own connection.

Compiling a query costs the ORM several times what running it costs the database. The money path
therefore uses fixed statements, and these helpers let it still work with ordinary models.
"""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

M = TypeVar("M", bound=models.Model)


def fetch(sql: str, params: Sequence[object]) -> list[Iterator[Any]]:
    """Each row as an iterator of values, to be consumed in the order of the SELECT list."""
    database = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        cursor.execute(sql, _adapt(params, database.ops))
        return [map(_aware, row) for row in cursor.fetchall()]


def execute(sql: str, params: Sequence[object]) -> int:
    """Run a write and return how many rows it changed."""
    database = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        cursor.execute(sql, _adapt(params, database.ops))
        return int(cursor.rowcount)


def insert(*instances: models.Model) -> None:
    """Insert instances of one model in one statement. Automatic ids are not read back."""
    head, names = _insert_plan(type(instances[0]))
    values = ", ".join([f"({placeholders(names)})"] * len(instances))
    execute(head + values, [getattr(each, name) for each in instances for name in names])
    for each in instances:
        each._state.adding = False


def columns(model: type[models.Model], alias: str) -> str:
    """The SELECT list that `take` reads back."""
    return ", ".join(f'{alias}."{field.column}"' for field in model._meta.concrete_fields)


def take(model: type[M], row: Iterator[Any]) -> M:
    """Build an instance from the row's next values."""
    names, json_positions = _read_plan(model)
    values = list(islice(row, len(names)))
    for position in json_positions:
        values[position] = json.loads(values[position])
    return model.from_db(DEFAULT_DB_ALIAS, names, values)


def placeholders(values: Sequence[object]) -> str:
    return ", ".join(["%s"] * len(values))


@cache
def _insert_plan(model: type[models.Model]) -> tuple[str, list[str]]:
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    quoted = ", ".join(f'"{field.column}"' for field in fields)
    return f"INSERT INTO {model._meta.db_table} ({quoted}) VALUES ", [f.attname for f in fields]


@cache
def _read_plan(model: type[models.Model]) -> tuple[list[str], list[int]]:
    fields = model._meta.concrete_fields
    json_positions = [n for n, field in enumerate(fields) if isinstance(field, models.JSONField)]
    return [field.attname for field in fields], json_positions


def _adapt(params: Sequence[Any], operations: Any) -> list[Any]:
    return [
        operations.adapt_datetimefield_value(value) if isinstance(value, datetime) else value
        for value in params
    ]


def _aware(value: Any) -> Any:
    """SQLite stores times in UTC and hands them back without a zone."""
    if isinstance(value, datetime) and value.tzinfo is None:
        return value.replace(tzinfo=UTC)
    return value
