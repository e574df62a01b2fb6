"""The conditional UPDATEs behind every hold and payment, in lock order.

Each names its own limit in its WHERE clause, and a CHECK constraint names it again.
"""

from collections.abc import Mapping

from kernel.models import Order
from kernel.store import rows


class ContendedError(Exception):
    """A counter no longer has what the decision saw. Roll back and decide again."""


def move_money(order: Order, *, held: int, spent: int, unreviewed: int) -> None:
    """Add the signed amounts to the order's wallet and mandate."""
    _change_one(
        """UPDATE kernel_wallet
           SET held = held + %s, balance = balance - %s, unreviewed = unreviewed + %s
           WHERE id = %s AND balance - held >= %s""",
        [held, spent, unreviewed, order.wallet_id, held + spent],
    )
    _change_one(
        """UPDATE kernel_mandate SET held = held + %s, spent = spent + %s
           WHERE id = %s AND budget - spent - held >= %s""",
        [held, spent, order.mandate_id, held + spent],
    )


def count_on_errand(errand_id: str, *, committed: int, operations: int) -> None:
    _change_one(
        """UPDATE kernel_errand SET committed = committed + %s, operations = operations + %s
           WHERE id = %s""",
        [committed, operations, errand_id],
    )


def move_stock(quantities: Mapping[str, int], *, reserve: int, sell: int) -> None:
    """Per unit ordered, add `reserve` (1, 0 or -1) to what is set aside and take `sell` away."""
    for product_id, units in sorted(quantities.items()):
        _change_one(
            """UPDATE marketplace_product SET reserved = reserved + %s, stock = stock - %s
               WHERE id = %s AND (stock IS NULL OR stock - reserved >= %s)""",
            [reserve * units, sell * units, product_id, (reserve + sell) * units],
        )


def _change_one(sql: str, params: list[object]) -> None:
    if rows.execute(sql, params) != 1:
        raise ContendedError
