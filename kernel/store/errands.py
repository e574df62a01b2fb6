"""What every search and offer reads and writes of its errand."""

import json
from collections.abc import Collection, Sequence

from kernel.models.parties import read_terms
from kernel.store import sql
from kernel.terms import SellerTerms
from marketplace.models import Product

_ANY_FROZEN = """
    SELECT 1 FROM kernel_mandate m
    JOIN kernel_wallet w ON w.id = m.wallet_id JOIN kernel_agent a ON a.id = m.agent_id
    WHERE m.id = %s
    AND (w.frozen OR a.frozen OR EXISTS (SELECT 1 FROM kernel_installation WHERE frozen))"""
_CHAIN_SIZE = "SELECT COALESCE(SUM(LENGTH(body)), 0) FROM kernel_event WHERE chain = %s"
_TERMS = "SELECT seller_id, terms_json FROM kernel_selleraccount WHERE seller_id IN ({})"
_CANDIDATES = """
    INSERT INTO kernel_candidate (errand_id, product_id, list_price, breaks) VALUES {}
    ON CONFLICT DO NOTHING"""


def any_frozen(mandate_id: str) -> bool:
    """Its wallet, its agent or the whole installation."""
    return bool(sql.fetch(_ANY_FROZEN, [mandate_id]))


def chain_size(chain: str) -> int:
    [(size,)] = sql.fetch(_CHAIN_SIZE, [chain])
    return int(size)


def terms_by_seller(seller_ids: Collection[str]) -> dict[str, SellerTerms]:
    marks = ", ".join(["%s"] * len(seller_ids))
    rows = sql.fetch(_TERMS.format(marks), list(seller_ids)) if seller_ids else []
    return {seller_id: read_terms(text) for seller_id, text in rows}


def candidates_add(errand_id: str, products: Sequence[Product]) -> None:
    """One that the errand has seen before keeps its first price."""
    if rows := [(errand_id, each.id, each.price, json.dumps(each.breaks)) for each in products]:
        statement = _CANDIDATES.format(", ".join(["(%s, %s, %s, %s)"] * len(rows)))
        sql.execute(statement, [value for row in rows for value in row])
