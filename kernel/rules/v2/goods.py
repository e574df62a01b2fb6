"""GR-7 and GR-8: the goods are ones that the agent may buy, and really found."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Protocol

from kernel.rules.v2.facts import Facts
from kernel.rules.v2.merchants import merchant_allowed, merchant_holds
from kernel.rules.v2.policy import Policy
from kernel.rules.v2.verdicts import Finding, finding
from kernel.terms import Constraints


class Described(Protocol):
    """A product, whether in the catalog or snapshotted into a decision."""

    @property
    def id(self) -> str: ...
    @property
    def category(self) -> str: ...
    @property
    def category_checked(self) -> bool: ...
    @property
    def attributes(self) -> Mapping[str, str]: ...
    @property
    def checked_attributes(self) -> Collection[str]: ...


def meets_constraints(facts: Facts, policy: Policy) -> Iterator[Finding]:
    """GR-7"""
    sellers = {facts.seller.id, *(product.seller_id for product in facts.products)}
    if domain := facts.seller.merchant:
        sellers.remove(facts.seller.id)  # a mandate lists merchants apart from its sellers
        yield from merchant_allowed(facts.mandate.terms, domain)
        yield from merchant_holds(domain, blocked=facts.seller.blocked)
    # A claim has no category or attributes to test, so GR-12 leaves those limits to a person.
    described = () if facts.quote.kind == "claimed" else facts.products
    sources = {"mandate": facts.mandate.terms.constraints, "errand": facts.errand.constraints}
    for source, constraints in sources.items():
        for seller_id in sorted(sellers):
            if constraints.sellers and seller_id not in constraints.sellers:
                allowed = ", ".join(constraints.sellers)
                yield finding("GR-7", "seller_not_allowed", seller_id, allowed, source=source)
        for product in described:
            yield from mismatches(product, constraints, source)
    yield from _sent_where_allowed(facts)


def _sent_where_allowed(facts: Facts) -> Iterator[Finding]:
    """The hash counts too, so goods never follow an address whose row was edited."""
    address, allowed = facts.ship_to, facts.mandate.terms.ship_to
    is_allowed = address.ref in allowed if address else not allowed
    if not is_allowed:
        chosen = address.id if address else None
        yield finding("GR-7", "address_not_allowed", chosen, ", ".join(ref.id for ref in allowed))


def mismatches(product: Described, constraints: Constraints, source: str) -> Iterator[Finding]:
    """How a product fails the constraints. Search filters by the same test."""

    def fails(code: str, observed: str | None, allowed: str) -> Finding:
        return finding("GR-7", code, observed, allowed, product=product.id, source=source)

    if constraints.categories:
        if folded(product.category) not in map(folded, constraints.categories):
            yield fails("category_not_allowed", product.category, ", ".join(constraints.categories))
        elif constraints.checked_only and not product.category_checked:
            yield fails("category_unchecked", "claimed", "checked")

    for name, wanted in constraints.require.items():
        key = next(
            (
                key
                for key in sorted(product.attributes)
                if attribute_key(key) == attribute_key(name)
            ),
            None,
        )
        if key is None:
            yield fails("attribute_missing", None, f"{name}={wanted}")
        elif folded(product.attributes[key]) != folded(wanted):
            observed = f"{name}={product.attributes[key]}"
            yield fails("attribute_mismatch", observed, f"{name}={wanted}")
        elif constraints.checked_only and key not in product.checked_attributes:
            yield fails("attribute_unchecked", f"{name} claimed", f"{name} checked")


def folded(text: str) -> str:
    return " ".join(text.casefold().split())


def attribute_key(name: str) -> str:
    """`Screen Size`, `screen-size` and `screen_size` are one attribute."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def found_by_search(facts: Facts, policy: Policy) -> Iterator[Finding]:
    """GR-8"""
    found = {product.id for product in facts.products if product.found}
    if facts.quote.kind == "claimed":  # the agent's own find, which no search returned
        found.update(facts.quote.cart.quantities())
    for product_id in facts.cart.quantities():
        if product_id not in found:
            yield finding("GR-8", "product_not_found_by_search", product_id)
