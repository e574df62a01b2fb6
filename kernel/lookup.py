"""Finding a row by an id that came from outside."""

from typing import TypeVar

from django.db import models

from kernel.errors import NotFoundError
from kernel.text import is_storable

M = TypeVar("M", bound=models.Model)


def get(candidates: models.QuerySet[M], pk: object, *, param: str | None = None) -> M:
    """One row by its id, or an error that says what was not found."""
    found = candidates.filter(pk=pk).order_by()[:1] if is_storable(str(pk)) else ()
    for row in found:
        return row
    raise not_found(str(candidates.model._meta.verbose_name), pk, param)


def not_found(noun: str, pk: object, param: str | None = None) -> NotFoundError:
    code = f"unknown_{noun.replace(' ', '_')}"
    return NotFoundError(code, f"There is no {noun} {str(pk)[:80]!r}.", param)
