from typing import TypeVar

from django.db.models import Model, QuerySet

from kernel.models import Order

M = TypeVar("M", bound=Model)


def with_orders(rows: QuerySet[M], path: str = "order") -> QuerySet[M]:
    """Without their documents, as every changed order stays in memory until the commit."""
    return rows.select_related(path).defer(*(f"{path}__{name}" for name in Order.DOCUMENTS))
