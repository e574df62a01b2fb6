"""The statements behind every search and offer."""

from collections.abc import Collection, Sequence

from kernel.models import Errand, Exchange, Mandate, Wallet
from kernel.models.wallets import read_policy
from kernel.store import rows
from marketplace.models import Product

_ERRAND = f"""
    SELECT {rows.columns(Errand, "e")}, {rows.columns(Wallet, "w")}, {rows.columns(Mandate, "m")},
        p.document
    FROM kernel_errand e
    JOIN kernel_wallet w ON w.id = e.wallet_id
    JOIN kernel_mandate m ON m.id = e.mandate_id
    JOIN kernel_policyrevision p ON p.wallet_id = w.id AND p.revision = w.policy_revision
    WHERE e.id = %s AND e.agent_id = %s"""


def read_errand(*, errand_id: str, agent_id: str) -> Errand | None:
    """With its wallet, mandate and policy."""
    for row in rows.fetch(_ERRAND, [errand_id, agent_id]):
        errand = rows.take(Errand, row)
        errand.wallet, errand.mandate = rows.take(Wallet, row), rows.take(Mandate, row)
        errand.policy = read_policy(next(row))
        return errand
    return None


def add_candidates(errand_id: str, products: Sequence[Product]) -> None:
    """One that the errand has seen before keeps its first price."""
    if products:
        rows.execute(
            f"""INSERT INTO kernel_candidate (errand_id, product_id, list_price)
                VALUES {", ".join(["(%s, %s, %s)"] * len(products))} ON CONFLICT DO NOTHING""",
            [value for each in products for value in (errand_id, each.id, each.price)],
        )


def last_exchange(errand_id: str, seller_id: str) -> Exchange | None:
    where = "errand_id = %s AND seller_id = %s ORDER BY round DESC"
    return rows.first(Exchange, where, [errand_id, seller_id])


def save_counter(exchange: Exchange) -> None:
    rows.execute(
        """UPDATE kernel_exchange
           SET counter_token = %s, seller_key = %s, heard = %s, quarantined = %s WHERE id = %s""",
        [
            exchange.counter_token,
            exchange.seller_key,
            exchange.heard,
            exchange.quarantined,
            exchange.pk,
        ],
    )


def seller_key(seller_id: str) -> str:
    sql = "SELECT public_key FROM kernel_selleraccount WHERE seller_id = %s"
    [(public_key,)] = rows.fetch(sql, [seller_id])
    return str(public_key)


def not_sold_by(seller_id: str, product_ids: Collection[str]) -> list[str]:
    ids = sorted(product_ids)
    sql = f"SELECT id, seller_id FROM marketplace_product WHERE id IN ({rows.placeholders(ids)})"
    sold = {product_id for product_id, seller in rows.fetch(sql, ids) if seller == seller_id}
    return [product_id for product_id in ids if product_id not in sold]
