"""The one read behind a decision, as the SQL of each fact.

Each history look-up is one step into an index, so its cost does not grow with the history.
"""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import lru_cache
from operator import itemgetter

from kernel.models import Mandate
from kernel.store import driver, rows

UNREVIEWED_WINDOW = timedelta(hours=24)


def _last_order(state: str) -> str:
    return f"""(
        SELECT changed_at FROM kernel_order
        WHERE wallet_id = w.id AND seller_id = q.seller_id AND state = '{state}'
        ORDER BY changed_at DESC LIMIT 1)"""


def _last_line(status: str) -> str:
    return f"""(
        SELECT changed_at FROM kernel_orderline
        WHERE wallet_id = w.id AND product_id = p.id AND status = '{status}' AND order_id <> :order
        ORDER BY changed_at DESC LIMIT 1)"""


SETTING = {
    "policy": """(
        SELECT document FROM kernel_policyrevision
        WHERE wallet_id = w.id AND revision = w.policy_revision)""",
    "policy_revision": "w.policy_revision",
    "all_frozen": "(SELECT frozen FROM kernel_installation)",
    "key_used": """(
        SELECT id FROM kernel_order WHERE idempotency_key = :key AND agent_id = a.id)
        IS NOT NULL""",
}
WALLET = {
    "id": "w.id",
    "currency": "w.currency",
    "rail": "w.rail",
    "sandbox": "w.sandbox",
    "frozen": "w.frozen",
    "available": "w.balance - w.held",
    # The wallet's sum includes old orders until the sweep comes by.
    "unreviewed_spend": """w.unreviewed - (
        SELECT CAST(COALESCE(SUM(total), 0) AS BIGINT) FROM kernel_order
        WHERE wallet_id = w.id AND unreviewed AND created_at <= :day_ago)""",
}
AGENT = {
    "id": "a.id",
    "public_key": "NULLIF(a.public_key, '')",
    "frozen": "a.frozen",
    "waiting_orders": """(
        SELECT COUNT(*) FROM kernel_order
        WHERE wallet_id = w.id AND agent_id = a.id AND state = 'AWAITING_APPROVAL')""",
}
SELLER = {
    "id": "s.seller_id",
    "name": "(SELECT name FROM marketplace_seller WHERE id = q.seller_id)",
    "public_key": "s.public_key",
    "payee": "s.payee",
    "frozen": "s.frozen",
    "paid_before": f"{_last_order('SETTLED')} IS NOT NULL",
    "last_denied_at": _last_order("DENIED"),
}
ERRAND = {
    "id": "e.id",
    # Whatever the errand's row says, a live wallet is always guarded.
    "guardrails": "e.guardrails OR NOT w.sandbox",
    "budget": "e.budget",
    "committed": "e.committed",
    "constraints": "e.constraints_json",
    "nth_in_hour": "e.nth_in_hour",
    "nth_operation": "e.operations + 1",
}
QUOTE = {
    "id": "q.id",
    "token": "q.token",
    "cart": "q.cart_json",
    "expires_at": "q.expires_at",
    "claimed": """(
        SELECT id FROM kernel_order WHERE quote_id = q.id AND NOT (state = 'REFUSED')
        AND id <> :order) IS NOT NULL""",
    "nth_message": "x.round",
    "transcript_hash": "x.counter_token",
    "lowest_rival": """(
        SELECT MIN(r.total) FROM kernel_quote r
        WHERE r.errand_id = e.id AND r.seller_id = q.seller_id AND r.goods = q.goods
        AND r.id <> q.id AND r.expires_at > :now
        AND (SELECT id FROM kernel_order WHERE quote_id = r.id AND NOT (state = 'REFUSED'))
            IS NULL)""",
}
MANDATE = {
    "token": "m.token",
    "revoked": "m.revoked_at IS NOT NULL",
    "committed": "m.spent + m.held",
}
TERMS = {column: f"m.{column}" for column in Mandate.TERMS}
PRODUCT = {
    "id": "p.id",
    "seller_id": "p.seller_id",
    "sku": "p.sku",
    "title": "p.title",
    "category": "p.category",
    "attributes": "p.attributes",
    "category_checked": "p.category_checked",
    "checked_attributes": "p.checked_attributes",
    "list_price": "COALESCE(c.list_price, p.price)",
    "found": "c.list_price IS NOT NULL",
    "listed": "p.listed",
    "available": "p.stock - p.reserved",
    "waiting": f"{_last_line('waiting')} IS NOT NULL",
    "last_bought_at": _last_line("bought"),
    "last_denied_at": _last_line("denied"),
}

# In the order of the SELECT list.
_PARTS = (SETTING, WALLET, AGENT, SELLER, ERRAND, QUOTE, MANDATE, TERMS, PRODUCT)
_COLUMNS = ", ".join(sql for part in _PARTS for sql in part.values())
_PARAMETER = re.compile(r":(\w+)")
_in_order = itemgetter(*_PARAMETER.findall(_COLUMNS))

# A row for each product that exists, or one row with no product.
_SELECT = f"""
    SELECT {_PARAMETER.sub("%s", _COLUMNS)}
    FROM kernel_quote q
    JOIN kernel_exchange x ON x.id = q.exchange_id
    JOIN kernel_errand e ON e.id = q.errand_id
    JOIN kernel_mandate m ON m.id = e.mandate_id
    JOIN kernel_wallet w ON w.id = e.wallet_id
    JOIN kernel_agent a ON a.id = e.agent_id
    JOIN kernel_selleraccount s ON s.seller_id = q.seller_id
    LEFT JOIN marketplace_product p ON p.id IN ({{ids}})
    LEFT JOIN kernel_candidate c ON c.errand_id = e.id AND c.product_id = p.id
    WHERE q.id = %s"""


def statement(
    quote_id: str, product_ids: Collection[str], now: datetime, key: str, order_id: str
) -> driver.Statement:
    named = {"key": key, "order": order_id, "now": now, "day_ago": now - UNREVIEWED_WINDOW}
    return _select(len(product_ids)), [*_in_order(named), *product_ids, quote_id]


@lru_cache(maxsize=16)
def _select(products: int) -> str:
    return _SELECT.format(ids=rows.placeholders(range(products)))
