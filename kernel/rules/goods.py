"""GR-7 and GR-8: the goods are ones that the agent may buy, and really found."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Protocol

from kernel.rules.facts import Facts
from kernel.rules.policy import Policy
from kernel.rules.verdicts import Violation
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


def meets_constraints(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """GR-7"""
    sellers = sorted({facts.seller.id, *(product.seller_id for product in facts.products)})
    sources = {"mandate": facts.mandate.terms.constraints, "errand": facts.errand.constraints}
    for source, constraints in sources.items():
        for seller_id in sellers:
            if constraints.sellers and seller_id not in constraints.sellers:
                yield Violation(
                    rule="GR-7",
                    code="seller_not_allowed",
                    message=f"The {source} does not allow buying from {seller_id}.",
                    observed=seller_id,
                    allowed=", ".join(constraints.sellers),
                )
        for product in facts.products:
            yield from mismatches(product, constraints, source)


def mismatches(product: Described, constraints: Constraints, source: str) -> Iterator[Violation]:
    """How a product fails the constraints. Search filters by the same test."""

    def fails(code: str, fault: str, observed: str | None, allowed: str) -> Violation:
        message = f"Product {product.id} {fault}."
        return Violation(
            rule="GR-7", code=code, message=message, observed=observed, allowed=allowed
        )

    if constraints.categories:
        allowed = ", ".join(constraints.categories)
        if _fold(product.category) not in map(_fold, constraints.categories):
            fault = f"is not in a category that the {source} allows"
            yield fails("category_not_allowed", fault, product.category, allowed)
        elif constraints.checked_only and not product.category_checked:
            fault = "has a category that staff have not checked"
            yield fails("category_unchecked", fault, "claimed", "checked")

    for name, wanted in constraints.require.items():
        key = next((key for key in sorted(product.attributes) if _key(key) == _key(name)), None)
        if key is None:
            fault = f"lacks an attribute that the {source} requires"
            yield fails("attribute_missing", fault, None, f"{name}={wanted}")
        elif _fold(product.attributes[key]) != _fold(wanted):
            fault = f"has another value for an attribute than the {source} requires"
            observed = f"{name}={product.attributes[key]}"
            yield fails("attribute_mismatch", fault, observed, f"{name}={wanted}")
        elif constraints.checked_only and key not in product.checked_attributes:
            fault = "has a required attribute that staff have not checked"
            yield fails("attribute_unchecked", fault, f"{name} claimed", f"{name} checked")


def _fold(text: str) -> str:
    return " ".join(text.casefold().split())


def _key(name: str) -> str:
    """`Screen Size`, `screen-size` and `screen_size` are one attribute."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def found_by_search(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """GR-8"""
    found = {product.id for product in facts.products if product.found}
    for product_id in facts.cart.quantities():
        if product_id not in found:
            yield Violation(
                rule="GR-8",
                code="product_not_found_by_search",
                message=f"Product {product_id} was never returned by this errand's search.",
                observed=product_id,
            )
