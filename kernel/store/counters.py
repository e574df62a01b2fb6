"""The conditional UPDATEs behind every hold and payment, in lock order.

Each names its own limit in its WHERE clause, and a CHECK constraint names it again.
"""

from collections.abc import Mapping, Sequence

from django.db import models

from kernel.models import Order
from kernel.store import driver, rows

_WALLET = """
    UPDATE kernel_wallet SET held = held + %s, balance = balance - %s, unreviewed = unreviewed + %s
    WHERE id = %s AND balance - held >= %s"""
_MANDATE = """
    UPDATE kernel_mandate SET held = held + %s, spent = spent + %s
    WHERE id = %s AND budget - spent - held >= %s"""
_ERRAND = """
    UPDATE kernel_errand SET committed = committed + %s, operations = operations + %s
    WHERE id = %s"""
_PRODUCT = """
    UPDATE marketplace_product SET reserved = reserved + %s, stock = stock - %s
    WHERE id = %s AND (stock IS NULL OR stock - reserved >= %s)"""


class ContendedError(Exception):
    """A counter no longer has what the decision saw. Roll back and decide again."""


def money_moves(
    order: Order, *, held: int, spent: int, unreviewed: int, operations: int
) -> list[driver.Statement]:
    """What adds the signed amounts to the order's wallet, mandate and errand."""
    committed = held + spent
    return [
        (_WALLET, [held, spent, unreviewed, order.wallet_id, committed]),
        (_MANDATE, [held, spent, order.mandate_id, committed]),
        (_ERRAND, [committed, operations, order.errand_id]),
    ]


def one_more_operation(errand_id: str) -> driver.Statement:
    return _ERRAND, [0, 1, errand_id]


def count_operation(errand_id: str) -> None:
    apply([one_more_operation(errand_id)])


def move_stock(quantities: Mapping[str, int], *, reserve: int, sell: int) -> None:
    """Per unit ordered, add `reserve` (1, 0 or -1) to what is set aside and take `sell` away."""
    for product_id, units in sorted(quantities.items()):
        reserved, sold = reserve * units, sell * units
        apply([(_PRODUCT, [reserved, sold, product_id, reserved + sold])])


def apply(updates: Sequence[driver.Statement], *, new_rows: Sequence[models.Model] = ()) -> None:
    """Each update must change one row. `new_rows` are inserted in the same round trip."""
    if driver.write(*rows.insertions(new_rows), *updates) != len(new_rows) + len(updates):
        raise ContendedError
