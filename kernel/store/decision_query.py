"""What a decision reads, as the SQL of each fact.

Each history look-up is one step into an index, so its cost does not grow with the history.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from typing import Any

from kernel.clock import to_micros
from kernel.models import Mandate
from kernel.store.sql import fetch


def _last_order(state: str, column: str) -> str:
    return f"""(
        SELECT {column} FROM kernel_order
        WHERE wallet_id = w.id AND seller_id = q.seller_id AND state = '{state}'
        ORDER BY changed_at DESC LIMIT 1)"""


def _last_line(status: str) -> str:
    return f"""(
        SELECT changed_at FROM kernel_orderline
        WHERE wallet_id = e.wallet_id AND product_id = p.id AND status = '{status}'
        AND order_id <> %(order)s
        ORDER BY changed_at DESC LIMIT 1)"""


_SETTING = {
    "policy": """(
        SELECT document FROM kernel_policyrevision
        WHERE wallet_id = w.id AND revision = w.policy_revision)""",
    "policy_revision": "w.policy_revision",
    "all_frozen": "(SELECT frozen FROM kernel_installation)",
    "seller_terms": "s.terms_json",
}
_WALLET = {
    "id": "w.id",
    "currency": "w.currency",
    "rail": "w.rail",
    "sandbox": "w.sandbox",
    "frozen": "w.frozen",
    "rules_off": "w.rules_off",
    "payouts": "w.payout_method",
    "available": "w.balance - w.held",
    # The wallet's sum includes old orders until the sweep comes by.
    "unreviewed_spend": """w.unreviewed - (
        SELECT CAST(COALESCE(SUM(total - uncharged), 0) AS BIGINT) FROM kernel_order
        WHERE wallet_id = w.id AND unreviewed AND created_at <= %(day_ago)s)""",
}
_AGENT = {
    "id": "a.id",
    "public_key": "NULLIF(a.public_key, '')",
    "frozen": "a.frozen",
    "waiting_orders": """(
        SELECT COUNT(*) FROM kernel_order
        WHERE wallet_id = w.id AND agent_id = a.id AND state = 'AWAITING_APPROVAL')""",
}
_SELLER = {
    "id": "s.seller_id",
    "name": "(SELECT name FROM marketplace_seller WHERE id = q.seller_id)",
    "public_key": "s.public_key",
    "payee": "s.payee",
    "frozen": "s.frozen",
    "merchant": "(SELECT domain FROM marketplace_seller WHERE id = q.seller_id)",
    "blocked": "s.blocked",
    "last_payee": _last_order("SETTLED", "payee"),
    "account": "s.bank_account_id",
    "account_kind": "(SELECT kind FROM kernel_bankaccount WHERE id = s.bank_account_id)",
    "account_changed": f"""s.account_replaced
        AND s.bank_account_id <> COALESCE({_last_order("SETTLED", "bank_account_id")}, '')""",
    "last_denied_at": _last_order("DENIED", "changed_at"),
}
_ERRAND = {
    "id": "e.id",
    # Whatever the errand's row says, a live wallet is always guarded.
    "guardrails": "e.guardrails OR NOT w.sandbox",
    "budget": "e.budget",
    "committed": "e.committed",
    "constraints": "e.constraints_json",
    "nth_in_hour": "e.nth_in_hour",
    "nth_operation": "e.operations + 1",
}
_ADDRESS = {"id": "d.id", "text": "d.text", "hash": "d.hash"}
_QUOTE = {
    "id": "q.id",
    "token": "q.token",
    "kind": "q.kind",
    "url": "q.url",
    "cart": "q.cart_json",
    "expires_at": "q.expires_at",
    "used": """(
        SELECT id FROM kernel_order WHERE quote_id = q.id AND NOT (state = 'REFUSED')
        AND id <> %(order)s) IS NOT NULL""",
    "nth_message": "COALESCE(x.round, 0)",
    "offer_token": "COALESCE(x.offer_token, '')",
    "counter_token": "COALESCE(x.counter_token, '')",
    "lowest_rival": """(
        SELECT MIN(r.total) FROM kernel_quote r
        WHERE r.errand_id = e.id AND r.seller_id = q.seller_id AND r.goods = q.goods
        AND r.id <> q.id AND r.expires_at > %(now)s
        AND (SELECT id FROM kernel_order WHERE quote_id = r.id AND NOT (state = 'REFUSED'))
            IS NULL)""",
}
_MANDATE = {
    "token": "m.token",
    "revoked": "m.revoked_at IS NOT NULL",
    "committed": "m.spent + m.held",
    "added": "m.added",
    "addition_token": "m.addition_token",
}
# The mandate's latest. Which one is wanted depends on terms that this same statement reads.
_PERIOD = {
    "period": "b.first_day",
    "committed": "b.spent + b.held",
    "added": "b.added",
    "addition_token": "b.addition_token",
}
_TERMS = {column: f"m.{column}" for column in Mandate.TERMS}
_PRODUCT = {
    "id": "p.id",
    "seller_id": "p.seller_id",
    "sku": "p.sku",
    "title": "p.title",
    "category": "p.category",
    "attributes": "p.attributes",
    "category_checked": "p.category_checked",
    "checked_attributes": "p.checked_attributes",
    "list_price": "CASE WHEN c.list_price < p.price THEN c.list_price ELSE p.price END",
    "breaks": "p.breaks",
    "first_breaks": "c.breaks",
    "unit": "p.unit",
    "tax_rate": "CAST(p.tax_rate AS TEXT)",
    "price_includes_tax": "p.price_includes_tax",
    "found": "c.list_price IS NOT NULL",
    "listed": "p.listed",
    "available": "p.stock - p.reserved",
    "waiting": f"{_last_line('waiting')} IS NOT NULL",
    "last_bought_at": _last_line("bought"),
    "last_denied_at": _last_line("denied"),
}

_PARTS = {
    "setting": _SETTING,
    "wallet": _WALLET,
    "agent": _AGENT,
    "seller": _SELLER,
    "errand": _ERRAND,
    "address": _ADDRESS,
    "quote": _QUOTE,
    "mandate": _MANDATE,
    "period": _PERIOD,
    "terms": _TERMS,
    "product": _PRODUCT,
}

_INPUTS = f"""
    SELECT {", ".join(sql for part in _PARTS.values() for sql in part.values())}
    FROM kernel_quote q
    LEFT JOIN kernel_exchange x ON x.id = q.exchange_id
    JOIN kernel_errand e ON e.id = q.errand_id
    JOIN kernel_mandate m ON m.id = e.mandate_id
    JOIN kernel_wallet w ON w.id = e.wallet_id
    JOIN kernel_agent a ON a.id = e.agent_id
    JOIN kernel_selleraccount s ON s.seller_id = q.seller_id
    LEFT JOIN kernel_period b ON b.id = (
        SELECT id FROM kernel_period WHERE mandate_id = m.id ORDER BY first_day DESC LIMIT 1)
    LEFT JOIN kernel_address d ON d.id = e.ship_to_id
    LEFT JOIN marketplace_product p ON p.id = %(product)s
    LEFT JOIN kernel_candidate c ON c.errand_id = e.id AND c.product_id = p.id
    WHERE q.id = %(quote)s AND a.id = %(agent)s
    AND (SELECT id FROM kernel_order WHERE idempotency_key = %(key)s AND agent_id = a.id) IS NULL"""

# Apart, since a row for each product in the statement above would repeat the quote's token.
_PRODUCTS = f"""
    SELECT {", ".join(_PRODUCT.values())}
    FROM marketplace_product p
    JOIN kernel_errand e ON e.id = %(errand)s
    LEFT JOIN kernel_candidate c ON c.errand_id = e.id AND c.product_id = p.id
    WHERE p.id IN ({{ids}})"""

_EARLIER_PERIOD = f"""
    SELECT {", ".join(_PERIOD.values())} FROM kernel_period b
    WHERE b.mandate_id = %s AND b.first_day = %s"""

Values = dict[str, Any]


def select_inputs(**params: object) -> dict[str, Values] | None:
    """The values of each part, with one product's. Times are microseconds, as in the facts."""
    for row in fetch(_INPUTS, params):
        values = _with_micros(row)
        return {name: dict(zip(part, values, strict=False)) for name, part in _PARTS.items()}
    return None


def select_period(mandate_id: str, first_day: date) -> Values | None:
    for row in fetch(_EARLIER_PERIOD, [mandate_id, first_day]):
        return dict(zip(_PERIOD, row, strict=True))
    return None


def select_products(ids: Sequence[str], **params: object) -> list[Values]:
    named = {f"id{n}": each for n, each in enumerate(ids)}
    sql = _PRODUCTS.format(ids=", ".join(f"%({name})s" for name in named))
    found = fetch(sql, params | named)
    return [dict(zip(_PRODUCT, _with_micros(row), strict=True)) for row in found]


def _with_micros(row: Sequence[Any]) -> Iterator[Any]:
    return iter([_micros(each) if type(each) is datetime else each for each in row])


def _micros(moment: datetime) -> int:
    """SQLite stores times in UTC and hands them back without a zone."""
    return to_micros(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
