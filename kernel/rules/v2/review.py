"""GR-12: when a person decides."""

from collections.abc import Iterator
from itertools import islice

from kernel.clock import SECOND, rfc3339
from kernel.rules.v2 import merchants, offers
from kernel.rules.v2.facts import Facts, added_tax_rates
from kernel.rules.v2.policy import Policy
from kernel.rules.v2.verdicts import Finding, finding


def reasons_to_ask(facts: Facts, policy: Policy) -> Iterator[Finding]:
    for reasons in (_by_amount, _by_repeat, _by_denial, _by_markup, _by_offer, _by_seller):
        yield from reasons(facts, policy)
    yield from merchants.reasons_to_ask(facts, policy)


def would_start_waiting(facts: Facts, policy: Policy) -> bool:
    return facts.request is None and any(reasons_to_ask(facts, policy))


def _by_amount(facts: Facts, policy: Policy) -> Iterator[Finding]:
    total, currency, review = facts.cart.total, facts.wallet.currency, policy.review
    unreviewed, limit = facts.wallet.unreviewed_spend + total, review.unreviewed_per_day
    if total > review.threshold:
        above = review.tier_for(total).above
        yield finding("GR-12", "above_threshold", total, above, currency=currency)
    elif unreviewed > limit:
        yield finding("GR-12", "unreviewed_spend", unreviewed, limit, currency=currency)


def _by_repeat(facts: Facts, policy: Policy) -> Iterator[Finding]:
    window = policy.review.repeat_window
    if window and any(product.waiting for product in facts.products):
        yield finding("GR-12", "repeat_order")
    else:
        bought = [product.last_bought_at for product in facts.products]
        yield from _if_recent(facts, bought, window, "repeat_order")


def _by_denial(facts: Facts, policy: Policy) -> Iterator[Finding]:
    denied = [facts.seller.last_denied_at, *(each.last_denied_at for each in facts.products)]
    return _if_recent(facts, denied, policy.review.denial_window, "after_denial")


def _if_recent(facts: Facts, times: list[int | None], window: int, code: str) -> Iterator[Finding]:
    latest = max((time for time in times if time is not None), default=None)
    start = facts.now - window * SECOND
    if window and latest is not None and latest > start:
        yield finding("GR-12", code, rfc3339(latest), rfc3339(start), window=window)


def _by_markup(facts: Facts, policy: Policy) -> Iterator[Finding]:
    quantities, percent = facts.cart.quantities(), policy.review.max_markup_pct
    at_list = sum(product.list_price * quantities[product.id] for product in facts.products)
    agreed = _agreed_charges(facts)
    most = at_list * (100 + percent) // 100 + agreed
    if facts.cart.total > most:
        yield finding(
            "GR-12",
            "above_list",
            facts.cart.total,
            most,
            percent=percent,
            list_price=at_list,
            agreed=agreed,
            currency=facts.wallet.currency,
        )


def _agreed_charges(facts: Facts) -> int:
    """Tax and shipping within the seller's terms are no markup. Neither covers for the other."""
    cart = facts.cart
    tax = sum(cart.taxes_at(added_tax_rates(facts.products)))
    return min(cart.tax, tax) + min(cart.shipping, facts.seller.shipping)


def _by_offer(facts: Facts, policy: Policy) -> Iterator[Finding]:
    quote = facts.quote
    return islice(offers.excesses(quote.offer, quote.cart, accepts=quote.accepts), 1)


def _by_seller(facts: Facts, policy: Policy) -> Iterator[Finding]:
    seller = facts.seller
    watched = policy.review.new_sellers and not seller.merchant
    if watched and seller.last_payee is None:
        yield finding("GR-12", "new_seller", seller.id)
    if seller.account_changed:
        yield finding("GR-12", "new_payee", seller.account, changed="account")
    elif watched and seller.last_payee not in (None, seller.payee):
        yield finding("GR-12", "new_payee", seller.payee, seller.last_payee)
