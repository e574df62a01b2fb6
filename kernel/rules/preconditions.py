"""What stops an order whichever rules are in force. These refusals have a code and no rule."""

from collections.abc import Iterator

from kernel.rules import quotes, spending
from kernel.rules.facts import Facts
from kernel.rules.policy import Policy
from kernel.rules.verdicts import Violation


def in_stock(facts: Facts, policy: Policy) -> Iterator[Violation]:
    quantities = facts.cart.quantities()
    for product in facts.products:
        wanted, left = quantities[product.id], product.available if product.listed else 0
        if left is not None and wanted > left:
            yield Violation(
                rule=None,
                code="out_of_stock",
                message=f"The seller has {left} of product {product.id}, and the order is for "
                f"{wanted}.",
                observed=wanted,
                allowed=left,
            )


def request_holds(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """An approval is for the payee that was shown, and only until the deadline."""
    request = facts.request
    if request is None:
        return
    if facts.seller.payee != request.payee:
        yield Violation(
            rule=None,
            code="payee_changed",
            message="The seller's payee changed after approval was asked for.",
            observed=facts.seller.payee,
            allowed=request.payee,
        )
    if facts.now >= request.deadline:
        yield Violation(rule=None, code="deadline_passed", message="The time to approve is over.")


def books_allow(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """What the database would reject anyway. With guardrails on, a rule has said it first."""
    yield from spending.in_wallet_currency(facts, rule=None)
    yield from spending.within_mandate(facts, rule=None)
    yield from spending.within_wallet(facts, rule=None)
    yield from quotes.unclaimed(facts, rule=None)
    for product_id in sorted(facts.cart.quantities().keys() - {p.id for p in facts.products}):
        yield Violation(
            rule=None,
            code="unknown_product",
            message=f"There is no product {product_id}.",
            observed=product_id,
        )
