"""Row locks, always taken in this order so that no two transactions can deadlock:

    wallets (by id), change request, agent or seller or person, installation, order, mandate,
    errand, products (by id)

A wallet's lock also guards its orders, holds and mandates. On SQLite a transaction already
excludes every other writer, so these only read.
"""

from typing import TypeVar

from django.db import connection, models
from django.db.transaction import TransactionManagementError

from kernel.lookup import get
from kernel.models import Order, Wallet
from kernel.store import sql

M = TypeVar("M", bound=models.Model)


def lock(model: type[M], pk: object, *, param: str | None = None) -> M:
    """The row as it now stands. `no_key` leaves other transactions free to reference it."""
    _require_transaction()
    return get(model._default_manager.select_for_update(no_key=True), pk, param=param)


def lock_all_wallets() -> None:
    """Wait for every decision in flight, before changing something that any of them may read."""
    _require_transaction()
    list(Wallet.objects.select_for_update(no_key=True).order_by("id").values_list("id"))


def lock_order(order_id: str) -> Order:
    """Lock the order's wallet, and only then read the order."""
    wallet_id = get(Order.objects.only("wallet_id"), order_id).wallet_id
    lock(Wallet, wallet_id)
    return Order.objects.get(pk=order_id)


def lock_wallet_of_quote(quote_id: str) -> None:
    _require_transaction()
    if connection.features.has_select_for_update:
        sql.fetch(
            """SELECT 1 FROM kernel_wallet WHERE id = (
                   SELECT e.wallet_id FROM kernel_quote q JOIN kernel_errand e ON e.id = q.errand_id
                   WHERE q.id = %s
               ) FOR NO KEY UPDATE""",
            [quote_id],
        )


def lock_errand(errand_id: str) -> int:
    """Returns how many operations it has made."""
    _require_transaction()
    clause = " FOR NO KEY UPDATE" if connection.features.has_select_for_update else ""
    [(done,)] = sql.fetch(
        f"SELECT operations FROM kernel_errand WHERE id = %s{clause}", [errand_id]
    )
    return int(done)


def _require_transaction() -> None:
    if not connection.in_atomic_block:
        raise TransactionManagementError("A lock means nothing outside a transaction.")
