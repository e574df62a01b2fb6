"""The conditional UPDATEs of what an order uses up, besides its wallet's money.

Each names its own limit in its WHERE clause, and a CHECK constraint names it again.
"""

from datetime import date

from kernel.store.sql import Statement

_MANDATE = """
    UPDATE kernel_mandate SET held = held + %s, spent = spent + %s
    WHERE id = %s AND budget + added - spent - held >= %s"""
_PERIOD = """
    UPDATE kernel_period SET held = held + %s, spent = spent + %s
    WHERE mandate_id = %s AND first_day = %s AND budget + added - spent - held >= %s"""
_ERRAND = """
    UPDATE kernel_errand SET committed = committed + %s, operations = operations + %s
    WHERE id = %s"""
_PRODUCT = """
    UPDATE marketplace_product SET reserved = reserved + %s, stock = stock - %s
    WHERE id = %s AND (stock IS NULL OR stock - reserved >= %s)"""


def mandate_update(mandate_id: str, *, held: int, spent: int) -> Statement:
    return _MANDATE, [held, spent, mandate_id, held + spent]


def period_update(mandate_id: str, first_day: date, *, held: int, spent: int) -> Statement:
    return _PERIOD, [held, spent, mandate_id, first_day, held + spent]


def errand_update(errand_id: str, *, committed: int, operations: int) -> Statement:
    return _ERRAND, [committed, operations, errand_id]


def stock_update(product_id: str, *, reserved: int, sold: int) -> Statement:
    return _PRODUCT, [reserved, sold, product_id, reserved + sold]
