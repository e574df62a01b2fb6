"""What the commands that list records share."""

from typing import Annotated, Any, TypeVar

import typer
from django.db.models import Model, QuerySet

from kernel import lookup

M = TypeVar("M", bound=Model)

OnlyId = Annotated[str | None, typer.Option(metavar="ID", help="Only those of this one.")]


def belonging_to(rows: QuerySet[M], **owners: str | None) -> QuerySet[M]:
    """Filter by foreign keys. A mistyped id is an error, and not an empty list."""
    for field, pk in owners.items():
        if pk is not None:
            owner: Any = rows.model._meta.get_field(field).related_model
            rows = rows.filter(**{field: lookup.get(owner.objects.all(), pk)})
    return rows
