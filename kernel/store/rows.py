"""Model instances to and from hand-written SQL.

Compiling a query costs the ORM several times what running it costs the database. The money path
therefore uses fixed statements, and these helpers let it still work with ordinary models,
those with a `JSONField` aside.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, models
from django.db.models.base import ModelState

from kernel.store import driver

M = TypeVar("M", bound=models.Model)


def fetch(sql: str, params: Sequence[object]) -> list[Iterator[Any]]:
    """Each row as an iterator of values, to be consumed in the order of the SELECT list."""
    return [
        iter([aware(value) if type(value) is datetime else value for value in row])
        for row in driver.run(sql, params).fetchall()
    ]


def execute(sql: str, params: Sequence[object]) -> int:
    """Run a write and return how many rows it changed."""
    return driver.write((sql, params))


def new(model: type[M], /, **values: object) -> M:
    """`model(**values)` at a tenth of the cost, for a model whose defaults are constants."""
    defaults = _layout(model).defaults
    fields = defaults | values
    if len(fields) != len(defaults):
        raise TypeError(f"{model.__name__} has no column for {values.keys() - defaults}")
    return _instance(model, fields)


def insert(*instances: models.Model) -> None:
    """Insert instances of any models, each model's side by side. Automatic ids are not read."""
    driver.write(*insertions(instances))


def insertions(instances: Iterable[models.Model]) -> list[driver.Statement]:
    """What `insert` would run, for a caller who has more to send with it."""
    statements: list[driver.Statement] = []
    for model, group in groupby(instances, type):
        layout, params, count = _layout(model), list[object](), 0
        for each in group:
            params += layout.inserted_values(vars(each))
            _mark_stored(each)
            count += 1
        statements.append((_insert_sql(layout, count), params))
    return statements


def create(instance: M) -> M:
    """Insert one instance and give it its automatic id."""
    layout = _layout(type(instance))
    values = layout.inserted_values(vars(instance))
    [(instance.pk,)] = fetch(f"{_insert_sql(layout, 1)} RETURNING id", values)
    _mark_stored(instance)
    return instance


def first(model: type[M], where: str, params: Sequence[object]) -> M | None:
    """`where` may end with an ORDER BY."""
    found = fetch(f"{_layout(model).select} WHERE {where} LIMIT 1", params)
    return take(model, found[0]) if found else None


def columns(model: type[models.Model], alias: str) -> str:
    """The SELECT list that `take` reads back."""
    return ", ".join(f'{alias}."{field.column}"' for field in model._meta.concrete_fields)


def take(model: type[M], row: Iterator[Any]) -> M:
    """Build an instance from the row's next values."""
    instance = _instance(model, dict(zip(_layout(model).names, row, strict=False)))
    _mark_stored(instance)
    return instance


def placeholders(values: Sequence[object]) -> str:
    return ", ".join(["%s"] * len(values))


class _Layout:
    """What the helpers need to know of a model, worked out once."""

    def __init__(self, model: type[models.Model]) -> None:
        fields = model._meta.concrete_fields
        self.table = model._meta.db_table
        self.select = f"SELECT {columns(model, self.table)} FROM {self.table}"
        self.names = [field.attname for field in fields]
        self.defaults = {field.attname: field.get_default() for field in fields}
        self.inserted = [field for field in fields if field is not model._meta.auto_field]
        self.inserted_values = itemgetter(*(field.attname for field in self.inserted))


_layout = cache(_Layout)


@lru_cache(maxsize=128)
def _insert_sql(layout: _Layout, count: int) -> str:
    quoted = ", ".join(f'"{field.column}"' for field in layout.inserted)
    values = ", ".join([f"({placeholders(layout.inserted)})"] * count)
    return f"INSERT INTO {layout.table} ({quoted}) VALUES {values}"


def _instance(model: type[M], fields: dict[str, Any]) -> M:
    """The way unpickling makes one, without the signals and descriptors of `__init__`."""
    instance = model.__new__(model)
    instance.__dict__ = fields
    instance._state = ModelState()
    return instance


def _mark_stored(instance: models.Model) -> None:
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS


def aware(moment: datetime) -> datetime:
    """SQLite stores times in UTC and hands them back without a zone."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
