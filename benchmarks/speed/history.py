"""A year of orders in seconds: a few hundred real ones, copied back in time by SQL.

The copies have the size and the spread of real rows. Their signatures and sums do not add up.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import connection, models, transaction

from benchmarks.speed.catalog import catalog_grow
from benchmarks.speed.company import BULK, Purchase, purchases, staff
from kernel import clock
from kernel.audit.log import log_seal
from kernel.models import (
    Candidate,
    Errand,
    Event,
    Exchange,
    Hold,
    LedgerEntry,
    Order,
    OrderLine,
    Quote,
    State,
)
from kernel.orders.answers import order_answer

SETTLED, REFUSED, APPROVED, DENIED = 160, 10, 20, 10
ORIGINALS = SETTLED + REFUSED + APPROVED + DENIED


def originals_place() -> None:
    for purchase in purchases(SETTLED):
        purchase.submit()
    for purchase in purchases(REFUSED):
        overpaying = purchase.request.model_copy(update={"total": purchase.request.total + 1})
        Purchase(purchase.shopper, overpaying).submit(State.REFUSED)
    for number, purchase in enumerate(purchases(APPROVED + DENIED, quantity=BULK)):
        order = purchase.submit(State.AWAITING_APPROVAL)
        order_answer(
            actor=staff(),
            order_id=order.id,
            approved=number < APPROVED,
            digest=order.digest,
            reason="Checked",
        )
    log_seal()


def history_grow(size: int) -> None:
    """To this many orders and as many products."""
    catalog_grow(size)
    originals_place()
    copies = size // ORIGINALS - 1
    year_ago, step = clock.now() - timedelta(days=400), timedelta(days=365) / copies
    with _bulk_load():
        _execute("CREATE TABLE copies (n INT, tag TEXT, at TIMESTAMPTZ)", [])
        for n in range(1, copies + 1):
            at = connection.ops.adapt_datetimefield_value(year_ago + n * step)
            _execute("INSERT INTO copies VALUES (%s, %s, %s)", [n, f"0{n:04}", at])
        _copy_everything(products=size)
        log_seal()
    if connection.vendor == "postgresql":
        _execute("VACUUM ANALYZE", [])  # as autovacuum would have done by now


@contextmanager
def _bulk_load() -> Iterator[None]:
    """Without checking foreign keys, or SQLite's journal. What is measured afterwards has both."""
    if connection.vendor == "sqlite":
        for pragma in ("foreign_keys=OFF", "journal_mode=OFF", "cache_size=-200000"):
            _execute(f"PRAGMA {pragma}", [])
    with transaction.atomic():
        if connection.vendor == "postgresql":
            _execute("SET LOCAL session_replication_role = replica", [])
        yield
    connection.close()  # the next one has Kavach's own settings


def _copy_everything(*, products: int) -> None:
    errand, quote, order = _older("errand_id"), _older("quote_id"), _older("order_id")
    product = f"'p' || ((CAST(substr(product_id, 2) AS INT) + n * 197) %% {products})"
    _copy(Errand, id=_older("id"))
    _copy(Candidate, errand_id=errand, product_id=product)
    _copy(Exchange, id=f"id - n * {ORIGINALS}", errand_id=errand)
    _copy(Quote, id=_older("id"), errand_id=errand, exchange_id=f"exchange_id - n * {ORIGINALS}")
    _copy(
        Order,
        id=_older("id"),
        errand_id=errand,
        quote_id=quote,
        idempotency_key=quote,
        unreviewed="FALSE",
    )
    _copy(OrderLine, order_id=order, product_id=product)
    _copy(Hold, order_id=order)
    _copy(LedgerEntry, "order_id IS NOT NULL", id=f"kind || ':' || {order}", order_id=order)
    _copy(Event, "chain LIKE 'order:%%'", chain=_older("chain", prefix="order:ord_"))
    _execute(
        f"""INSERT INTO kernel_unsealedhead (chain, seq, hash, created_at)
            SELECT {_older("chain", prefix="order:ord_")}, seq, hash, c.at
            FROM (SELECT * FROM copies ORDER BY n) c CROSS JOIN kernel_leaf
            WHERE chain LIKE 'order:%%'""",
        [],
    )


def _older(column: str, prefix: str = "ord_") -> str:
    """Ids sort by time after their prefix."""
    return f"substr({column}, 1, {len(prefix)}) || tag || substr({column}, {len(prefix) + 1})"


def _copy(model: type[models.Model], where: str = "TRUE", **changed: str) -> None:
    values = {
        field.column: "c.at" if isinstance(field, models.DateTimeField) else f't."{field.column}"'
        for field in model._meta.concrete_fields
        if field is not model._meta.auto_field
    } | changed
    table, columns = model._meta.db_table, ", ".join(f'"{name}"' for name in values)
    _execute(
        f"""INSERT INTO {table} ({columns}) SELECT {", ".join(values.values())}
            FROM (SELECT * FROM copies ORDER BY n) c CROSS JOIN {table} t WHERE {where}""",
        [],
    )


def _execute(sql: str, params: list[Any]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
