"""The two reads behind a decision. Run them under the wallet's lock.

Each history look-up is one step into an index, so their cost does not grow with the history.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from kernel.models import Agent, Errand, Mandate, Quote, SellerAccount, Wallet
from kernel.models.wallets import read_policy
from kernel.rules.policy import Policy
from kernel.store import rows
from marketplace.models import Product

UNREVIEWED_WINDOW = timedelta(hours=24)


@dataclass(frozen=True)
class Standing:
    """A quote, and everything that bears on an order for it but the products."""

    quote: Quote
    errand: Errand
    mandate: Mandate
    wallet: Wallet
    agent: Agent
    seller: SellerAccount
    policy: Policy
    seller_name: str
    round: int
    counter_token: str
    all_frozen: bool
    order_with_key: str | None
    order_with_quote: str | None
    lowest_rival: int | None
    waiting_orders: int
    unreviewed_but_old: int
    seller_paid_before: bool
    seller_last_denied_at: datetime | None


@dataclass(frozen=True)
class ProductStanding:
    product: Product
    first_seen_price: int | None
    waiting: bool
    last_bought_at: datetime | None
    last_denied_at: datetime | None


_STANDING = f"""
    SELECT {rows.columns(Quote, "q")}, {rows.columns(Errand, "e")}, {rows.columns(Mandate, "m")},
        {rows.columns(Wallet, "w")}, {rows.columns(Agent, "a")}, {rows.columns(SellerAccount, "s")},
        (SELECT document FROM kernel_policyrevision
         WHERE wallet_id = w.id AND revision = w.policy_revision),
        (SELECT name FROM marketplace_seller WHERE id = q.seller_id),
        x.round,
        x.counter_token,
        (SELECT frozen FROM kernel_installation),
        (SELECT id FROM kernel_order WHERE idempotency_key = %s AND agent_id = a.id),
        (SELECT id FROM kernel_order WHERE quote_id = q.id AND NOT (state = 'REFUSED')),
        (SELECT MIN(r.total) FROM kernel_quote r
         WHERE r.errand_id = e.id AND r.seller_id = q.seller_id AND r.goods = q.goods
           AND r.id <> q.id AND r.expires_at > %s
           AND (SELECT id FROM kernel_order
                WHERE quote_id = r.id AND NOT (state = 'REFUSED')) IS NULL),
        (SELECT COUNT(*) FROM kernel_order
         WHERE wallet_id = w.id AND agent_id = a.id AND state = 'AWAITING_APPROVAL'),
        (SELECT CAST(COALESCE(SUM(total), 0) AS BIGINT) FROM kernel_order
         WHERE wallet_id = w.id AND unreviewed AND created_at <= %s),
        (SELECT changed_at FROM kernel_order
         WHERE wallet_id = w.id AND seller_id = q.seller_id AND state = 'SETTLED'
         ORDER BY changed_at DESC LIMIT 1) IS NOT NULL,
        (SELECT changed_at FROM kernel_order
         WHERE wallet_id = w.id AND seller_id = q.seller_id AND state = 'DENIED'
         ORDER BY changed_at DESC LIMIT 1)
    FROM kernel_quote q
    JOIN kernel_exchange x ON x.id = q.exchange_id
    JOIN kernel_errand e ON e.id = q.errand_id
    JOIN kernel_mandate m ON m.id = e.mandate_id
    JOIN kernel_wallet w ON w.id = e.wallet_id
    JOIN kernel_agent a ON a.id = e.agent_id
    JOIN kernel_selleraccount s ON s.seller_id = q.seller_id
    WHERE q.id = %s"""

_LATEST_LINE = """
    (SELECT changed_at FROM kernel_orderline
     WHERE wallet_id = %s AND product_id = p.id AND status = '{status}' AND order_id <> %s
     ORDER BY changed_at DESC LIMIT 1)"""

_PRODUCTS = f"""
    SELECT {rows.columns(Product, "p")},
        (SELECT list_price FROM kernel_candidate WHERE errand_id = %s AND product_id = p.id),
        {_LATEST_LINE.format(status="waiting")} IS NOT NULL,
        {_LATEST_LINE.format(status="bought")},
        {_LATEST_LINE.format(status="denied")}
    FROM marketplace_product p
    WHERE p.id IN ({{ids}})"""


def read_standing(*, quote_id: str, idempotency_key: str, now: datetime) -> Standing | None:
    for row in rows.fetch(_STANDING, [idempotency_key, now, now - UNREVIEWED_WINDOW, quote_id]):
        return Standing(
            rows.take(Quote, row),
            rows.take(Errand, row),
            rows.take(Mandate, row),
            rows.take(Wallet, row),
            rows.take(Agent, row),
            rows.take(SellerAccount, row),
            read_policy(next(row)),
            *row,
        )
    return None


def read_products(*, errand: Errand, ids: list[str], except_order: str) -> list[ProductStanding]:
    params = [errand.id, *[errand.wallet_id, except_order] * 3, *ids]
    found = [
        ProductStanding(rows.take(Product, row), *row)
        for row in rows.fetch(_PRODUCTS.format(ids=rows.placeholders(ids)), params)
    ]
    return sorted(found, key=lambda each: each.product.id)
