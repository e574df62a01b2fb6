"""What stops an order whichever rules are in force. These refusals have a code and no rule."""

from collections.abc import Iterator

from kernel.rules.v2 import quotes, spending
from kernel.rules.v2.facts import Facts, Snapshot
from kernel.rules.v2.policy import Policy
from kernel.rules.v2.verdicts import Finding, finding

# The kinds of account that a payout method can pay. Any other method needs none.
ACCOUNT_KINDS = {"bank": ("iban",), "razorpayx": ("ifsc", "upi")}


def in_stock(facts: Facts, policy: Policy) -> Iterator[Finding]:
    quantities = facts.cart.quantities()
    for product in facts.products:
        wanted, left = quantities[product.id], product.available if product.listed else 0
        if left is not None and wanted > left:
            yield finding(None, "out_of_stock", wanted, left, product=product.id)


def payee_has_account(facts: Facts, policy: Policy) -> Iterator[Finding]:
    method = facts.wallet.payouts
    if method in ACCOUNT_KINDS and facts.seller.account_kind not in ACCOUNT_KINDS[method]:
        yield finding(None, "payee_has_no_account", facts.seller.id, method=method)


def deliverable(facts: Facts, policy: Policy) -> Iterator[Finding]:
    if facts.ship_to:
        yield from address_holds(facts.ship_to.id, erased=facts.ship_to.erased)


def address_holds(address_id: str, *, erased: bool) -> Iterator[Finding]:
    if erased:
        yield finding(None, "address_erased", address_id)


def request_holds(facts: Facts, policy: Policy) -> Iterator[Finding]:
    """An approval is for the payee, the address and the goods shown, and until the deadline."""
    request = facts.request
    if request is None:
        return
    yield from payee_holds(facts.seller.payee, agreed=request.payee)
    if facts.seller.account != request.account and facts.seller.payee == request.payee:
        yield finding(None, "payee_changed", facts.seller.account, request.account)
    if request.ship_to != (facts.ship_to.ref if facts.ship_to else None):
        yield finding(None, "address_changed")
    shown = {product.id: _description(product) for product in request.products}
    for product in facts.products:
        if _description(product) != shown.get(product.id):
            yield finding(None, "goods_changed", product.id)
    if facts.now >= request.deadline:
        yield finding(None, "deadline_passed")


def _description(product: Snapshot) -> tuple[object, ...]:
    return product.title, product.category, product.attributes, product.unit


def payee_holds(payee: str, *, agreed: str) -> Iterator[Finding]:
    if payee != agreed:
        yield finding(None, "payee_changed", payee, agreed)


def books_allow(facts: Facts, policy: Policy) -> Iterator[Finding]:
    """What the database would reject anyway. With guardrails on, a rule has said it first."""
    yield from spending.in_wallet_currency(facts, rule=None)
    yield from spending.within_mandate(facts, rule=None)
    yield from spending.within_wallet(facts, rule=None)
    yield from quotes.unclaimed(facts, rule=None)
    for product_id in sorted(facts.cart.quantities().keys() - {p.id for p in facts.products}):
        yield finding(None, "unknown_product", product_id)
