from collections.abc import Callable
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from pydantic import BaseModel, Field

from kernel.errors import InvalidError
from kernel.text import is_id

M = TypeVar("M", bound=Model)
V = TypeVar("V")

PAGE_SIZE = 50


class Page(BaseModel, Generic[V]):
    items: list[V]
    next: str | None = Field(None, description="Pass it as `cursor` for the following page.")


def check_cursor(cursor: str) -> str:
    if not is_id(cursor):
        message = "The cursor must be the `next` of an earlier page."
        raise InvalidError("invalid_cursor", message, "cursor")
    return cursor


def newest_first(
    rows: QuerySet[M],
    view: Callable[[M], V],
    cursor: str | None,
    prefetch: Callable[[list[M]], None] | None = None,
) -> Page[V]:
    """Ids begin with their time, so the last id of one page is the cursor for the next."""
    if cursor is not None:
        rows = rows.filter(pk__lt=check_cursor(cursor))
    found = list(rows.order_by("-pk")[: PAGE_SIZE + 1])
    shown = found[:PAGE_SIZE]
    if prefetch:
        prefetch(shown)
    return Page(items=list(map(view, shown)), next=shown[-1].pk if found[PAGE_SIZE:] else None)
