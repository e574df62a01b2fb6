from typing import TypeVar

from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)
_DOCUMENTS = "cart_json", "cart_token", "payment_token", "decision_json", "shown_json", "receipt"


def with_orders(rows: QuerySet[M], path: str = "order") -> QuerySet[M]:
    """Without their documents, as every changed order stays in memory until the commit."""
    return rows.select_related(path).defer(*(f"{path}__{name}" for name in _DOCUMENTS))
