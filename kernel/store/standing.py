"""What the database says of a quote and its parties, as facts. Read it under the wallet's lock."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Any

from pydantic_core import from_json

from kernel.clock import from_micros, to_micros
from kernel.models import Mandate
from kernel.models.wallets import read_policy
from kernel.rules.facts import (
    AgentFacts,
    ErrandFacts,
    MandateFacts,
    ProductFacts,
    QuoteFacts,
    SellerFacts,
    WalletFacts,
)
from kernel.rules.policy import Policy
from kernel.signing import jws
from kernel.signing.claims import MandateClaims
from kernel.signing.keyring import Keyring, keyring
from kernel.store import driver, rows
from kernel.store import standing_query as query
from kernel.terms import Cart, Constraints


@dataclass(frozen=True)
class Standing:
    """A quote, and everything that bears on a new order for it."""

    wallet: WalletFacts
    agent: AgentFacts
    seller: SellerFacts
    errand: ErrandFacts
    quote: QuoteFacts
    mandate: MandateFacts
    products: tuple[ProductFacts, ...]
    ring: Keyring
    policy: Policy
    policy_revision: int
    all_frozen: bool
    key_used: bool


def read_standing(
    *, quote_id: str, product_ids: Collection[str], now: datetime, key: str = "", order_id: str = ""
) -> Standing | None:
    """`order_id` names an order whose claim on the quote and whose lines are to be left out."""
    found = driver.run(*query.statement(quote_id, product_ids, now, key, order_id)).fetchall()
    if not found:
        return None
    row, ring = _as_facts(found[0]), keyring()
    policy, policy_revision, all_frozen, key_used = islice(row, len(query.SETTING))
    products = [_product(each) for each in found if each[-len(query.PRODUCT)] is not None]
    return Standing(
        wallet=WalletFacts(**_take(query.WALLET, row)),
        agent=AgentFacts(**_take(query.AGENT, row)),
        seller=SellerFacts(**_take(query.SELLER, row)),
        errand=_errand(row),
        quote=_quote(row),
        mandate=_mandate(row, audience=ring.origin),
        products=tuple(sorted(products, key=lambda product: product.id)),
        ring=ring,
        policy=read_policy(policy),
        policy_revision=policy_revision,
        all_frozen=bool(all_frozen),
        key_used=bool(key_used),
    )


def _as_facts(values: tuple[Any, ...]) -> Iterator[Any]:
    return iter([to_micros(rows.aware(v)) if type(v) is datetime else v for v in values])


def _take(part: dict[str, str], row: Iterator[Any]) -> dict[str, Any]:
    return dict(zip(part, row, strict=False))


def _errand(row: Iterator[Any]) -> ErrandFacts:
    errand = _take(query.ERRAND, row)
    errand["constraints"] = _constraints(errand["constraints"])
    return ErrandFacts(**errand)


def _quote(row: Iterator[Any]) -> QuoteFacts:
    quote = _take(query.QUOTE, row)
    quote["cart"] = Cart.model_validate_json(quote["cart"])
    quote["transcript_hash"] = jws.digest(quote["transcript_hash"])
    return QuoteFacts(**quote)


def _mandate(row: Iterator[Any], *, audience: str) -> MandateFacts:
    return MandateFacts(
        **_take(query.MANDATE, row), terms=_terms(audience, *islice(row, len(query.TERMS)))
    )


def _product(values: tuple[Any, ...]) -> ProductFacts:
    product = _take(query.PRODUCT, _as_facts(values[-len(query.PRODUCT) :]))
    for name in ("attributes", "checked_attributes"):
        product[name] = from_json(product[name])
    return ProductFacts(**product)


# Both are remembered by their whole content, so an edited row is read afresh.
_constraints = lru_cache(maxsize=256)(Constraints.model_validate_json)


@lru_cache(maxsize=256)
def _terms(audience: str, *values: Any) -> MandateClaims:
    terms = _take(query.TERMS, iter(values))
    for name in ("granted_at", "expires_at"):
        terms[name] = from_micros(terms[name])
    return Mandate(**terms).claims(audience)
