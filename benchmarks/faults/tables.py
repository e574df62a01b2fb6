"""The database's rows as plain dictionaries, read with SQL once the run has come to rest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

Row = dict[str, Any]
Select = Callable[[str], list[Row]]

# A scheduled eval may fall within the run, and it plays in the sandbox.
_LIVE = "(SELECT id FROM kernel_wallet WHERE NOT sandbox)"
_LIVE_ORDER = "(SELECT id FROM kernel_order WHERE NOT sandbox)"
_LIVE_RUNS = "agents_run WHERE agent_id IN (SELECT id FROM kernel_agent WHERE NOT sandbox)"

_QUERIES = {
    "orders": """SELECT id, idempotency_key, state, total, receipt, cart_json, payee, wallet_id,
        mandate_id, errand_id, quote_id, seller_id, purchase_order, refunded,
        total - uncharged AS charged FROM kernel_order WHERE NOT sandbox""",
    "payouts": f"SELECT order_id, state FROM kernel_payout WHERE wallet_id IN {_LIVE}",
    # What a bank or the card network calls each order.
    "purchases": """SELECT REPLACE(id, 'pay_', '') AS purchase_id, order_id FROM kernel_payout
        UNION ALL SELECT REPLACE("key", 'kavach-card-', ''), order_id FROM kernel_card""",
    "alarms": """SELECT order_id, kind, detail FROM kernel_railincident
        UNION ALL SELECT '', 'unmatched', "key" FROM kernel_unmatchedpayment""",
    "entries": f"""SELECT order_id, kind, debit, credit, amount FROM kernel_ledgerentry
        WHERE wallet_id IN {_LIVE}""",
    "holds": f"SELECT order_id, status FROM kernel_hold WHERE order_id IN {_LIVE_ORDER}",
    "answers": 'SELECT order_id, "by", approved FROM kernel_answer',
    "wallets": "SELECT id, balance, held FROM kernel_wallet WHERE NOT sandbox",
    "mandates": f"SELECT id, wallet_id, spent, held FROM kernel_mandate WHERE wallet_id IN {_LIVE}",
    "products": """SELECT id, stock, reserved FROM marketplace_product
        WHERE seller_id IN (SELECT id FROM marketplace_seller WHERE NOT sandbox)""",
    "runs": f"SELECT id, done, exit, errand_id, order_id FROM {_LIVE_RUNS}",
}

_PENDING = {
    "waiting orders": "kernel_order WHERE state = 'AWAITING_APPROVAL' AND NOT sandbox",
    "orders on a rail": "kernel_order WHERE state = 'AUTHORIZED' AND NOT sandbox",
    "payouts": f"kernel_payout WHERE state NOT IN ('paid', 'cancelled') AND wallet_id IN {_LIVE}",
    "refunds": "kernel_refund WHERE status = 'pending'",
    "live cards": "kernel_card WHERE NOT cancelled AND requested_at IS NOT NULL",
    "purchase orders": "kernel_fulfilment WHERE NOT queued",
    "mail and webhooks": "approvals_delivery WHERE status IN ('pending', 'failed')",
    "runs": f"{_LIVE_RUNS} AND NOT done",
    "notices": "kernel_notice",
    "unsealed events": "kernel_unsealedhead",
}


@dataclass
class Books:
    orders: list[Row]
    payouts: list[Row]
    purchases: list[Row]
    alarms: list[Row]
    entries: list[Row]
    holds: list[Row]
    answers: list[Row]
    wallets: list[Row]
    mandates: list[Row]
    products: list[Row]
    runs: list[Row]

    @cached_property
    def paid(self) -> list[Row]:
        return [order for order in self.orders if order["state"] == "SETTLED"]


def books_read(select: Select) -> Books:
    return Books(**{name: select(query) for name, query in _QUERIES.items()})


def pending_work(select: Select) -> dict[str, int]:
    """How much of each kind of work the background jobs have yet to finish."""
    counts = ", ".join(
        f'(SELECT COUNT(*) FROM {rows}) AS "{kind}"' for kind, rows in _PENDING.items()
    )
    return {kind: count for kind, count in select(f"SELECT {counts}")[0].items() if count}
