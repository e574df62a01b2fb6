"""A cursor for fixed SQL on PostgreSQL, which reads each statement's placeholders only once.

psycopg remembers that for short statements alone, and a checkout's two main ones are long.
"""

import re
from functools import lru_cache
from typing import Any, Self

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from psycopg import RawCursor

_PLACEHOLDER = re.compile(r"%%|%(?:\((?P<name>\w+)\))?s")


def fixed_cursor(database: BaseDatabaseWrapper) -> CursorWrapper:
    """Wrapped as Django's own are, so that errors and the query log are the same."""
    database.ensure_connection()
    wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
    with database.wrap_database_errors:
        cursor: Any = _NumberingCursor(database.connection)
    return wrap(cursor)


class _NumberingCursor(RawCursor[Any]):
    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        numbered, keys = _numbered(query)
        return super().execute(numbered, [params[key] for key in keys], **options)


@lru_cache(maxsize=256)
def _numbered(sql: str) -> tuple[bytes, tuple[str | int, ...]]:
    """The statement with `$1`, `$2` and so on, and the name or position of each one's value."""
    numbers: dict[str | int, int] = {}

    def number(found: re.Match[str]) -> str:
        if found[0] == "%%":
            return "%"
        key = found["name"] or len(numbers)
        return f"${numbers.setdefault(key, len(numbers) + 1)}"

    return _PLACEHOLDER.sub(number, sql).encode(), tuple(numbers)
