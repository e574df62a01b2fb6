"""The only writer of ledger entries and of a wallet's balance, which follows from them.

Hold the wallet's lock, and state each entry in an audit event of the same transaction.
"""

from collections.abc import Sequence
from datetime import datetime

from django.db import models

from kernel.models import LedgerEntry
from kernel.models.ledger import wallet_account
from kernel.store import sql

_WALLET = """
    UPDATE kernel_wallet SET balance = balance + %s, held = held + %s, unreviewed = unreviewed + %s
    WHERE id = %s AND balance - held >= %s"""


def entry(
    kind: str,
    cause: str,
    *,
    debit: str,
    credit: str,
    amount: int,
    currency: str,
    wallet_id: str,
    order_id: str | None = None,
    at: datetime,
) -> LedgerEntry:
    """An entry to `post`. Its id comes from its cause, so that no cause can move money twice."""
    return LedgerEntry(
        id=f"{kind}:{cause}",
        kind=kind,
        debit=debit,
        credit=credit,
        amount=amount,
        currency=currency,
        wallet_id=wallet_id,
        order_id=order_id,
        created_at=at,
    )


def post(
    wallet_id: str,
    entries: Sequence[LedgerEntry],
    *,
    held: int = 0,
    unreviewed: int = 0,
    with_rows: Sequence[models.Model] = (),
    with_updates: Sequence[sql.Statement] = (),
) -> None:
    """Book the entries, and move the wallet's balance by what they credit and debit it.

    `held` and `unreviewed` are added to the wallet's sums of those names. The caller's other rows
    and updates share the round trip. Raises `ContendedError` rather than overdraw the wallet.
    """
    account = wallet_account(wallet_id)
    credited = sum(each.amount for each in entries if each.credit == account)
    debited = sum(each.amount for each in entries if each.debit == account)
    gained = credited - debited
    updates = list(with_updates)
    if gained or held or unreviewed:
        updates.insert(0, (_WALLET, [gained, held, unreviewed, wallet_id, held - gained]))
    sql.write([*with_rows, *entries], updates)
