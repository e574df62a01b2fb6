"""Version 1's rules. A rule yields the code, the observed value and the limit of each breach."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta

from kernel.rules.v1 import tokens
from kernel.rules.v1.records import (
    ApprovalRequirement,
    Cart,
    Constraints,
    Facts,
    Finding,
    Policy,
    ProductFacts,
    Verdict,
)

SECOND = 1_000_000

Breaches = Iterator[tuple[str, int | str | None, int | str | None]]
Rule = Callable[[Facts, Policy], Breaches]


def rules_in_force(facts: Facts) -> frozenset[str]:
    return frozenset(f"GR-{n}" for n in (range(1, 13) if facts.errand.guardrails else (4, 10)))


def decide(facts: Facts, policy: Policy) -> Verdict:
    in_force = rules_in_force(facts)
    violations = [
        finding
        for name, rule in _REFUSING
        if name is None or name in in_force
        for finding in _run(name, rule, facts, policy)
    ] or _run(None, _books_allow, facts, policy)
    if violations:
        return Verdict(outcome="refuse", violations=tuple(violations))
    if "GR-12" not in in_force:
        return Verdict(outcome="allow")
    try:
        return _review(facts, policy)
    except Exception as error:
        return Verdict(outcome="refuse", violations=(_broken("GR-12", error),))


def _run(name: str | None, rule: Rule, facts: Facts, policy: Policy) -> list[Finding]:
    try:
        return [
            Finding(rule=name, code=code, observed=observed, allowed=allowed)
            for code, observed, allowed in rule(facts, policy)
        ]
    except Exception as error:
        return [_broken(name, error)]


def _broken(name: str | None, error: Exception) -> Finding:
    return Finding(rule=name, code="rule_failed", observed=type(error).__name__)


def _signed(facts: Facts, policy: Policy) -> Breaches:
    for name, _ in tokens.token_faults(facts):
        yield f"{name}_token_invalid", None, None


def _unexpired(facts: Facts, policy: Policy) -> Breaches:
    expiries = {"mandate": facts.mandate.terms.exp * SECOND, "quote": facts.quote.expires_at}
    for name, expires_at in expiries.items():
        if facts.now >= expires_at:
            yield f"{name}_expired", _time(facts.now), _time(expires_at)
    if facts.mandate.revoked:
        yield "mandate_revoked", None, None
    for frozen in (facts.all_frozen, facts.wallet.frozen, facts.agent.frozen, facts.seller.frozen):
        if frozen:
            yield "frozen", None, None
    needed = min(3_600, policy.review.tier_for(facts.cart.total).window)
    left = facts.quote.expires_at - facts.now
    if 0 < left < needed * SECOND and _would_start_waiting(facts, policy):
        yield "requote", left // SECOND, needed


def _within_budget(facts: Facts, policy: Policy) -> Breaches:
    cart, mandate, errand = facts.cart, facts.mandate.terms, facts.errand
    computed = (
        sum(each.quantity * each.unit_price for each in cart.lines) + cart.tax + cart.shipping
    )
    if cart.total != computed:
        yield "wrong_total", cart.total, computed
    yield from _in_currency(facts)
    if errand.budget is not None:
        yield from _at_most("over_errand_budget", cart.total, errand.budget - errand.committed)
    yield from _at_most("over_order_cap", cart.total, mandate.per_order)
    yield from _within_mandate(facts)
    yield from _at_most("too_many_units", sum(cart.quantities().values()), mandate.max_quantity)


def _in_currency(facts: Facts) -> Breaches:
    if facts.cart.currency != facts.wallet.currency:
        yield "wrong_currency", facts.cart.currency, facts.wallet.currency


def _within_mandate(facts: Facts) -> Breaches:
    left = facts.mandate.terms.budget - facts.mandate.committed
    return _at_most("over_mandate_budget", facts.cart.total, left)


def _meets_constraints(facts: Facts, policy: Policy) -> Breaches:
    sellers = sorted({facts.seller.id, *(product.seller_id for product in facts.products)})
    for constraints in (facts.mandate.terms.constraints, facts.errand.constraints):
        for seller_id in sellers:
            if constraints.sellers and seller_id not in constraints.sellers:
                yield "seller_not_allowed", seller_id, ", ".join(constraints.sellers)
        for product in facts.products:
            yield from _mismatches(product, constraints)


def _mismatches(product: ProductFacts, constraints: Constraints) -> Breaches:
    if constraints.categories:
        if _fold(product.category) not in map(_fold, constraints.categories):
            yield "category_not_allowed", product.category, ", ".join(constraints.categories)
        elif constraints.checked_only and not product.category_checked:
            yield "category_unchecked", "claimed", "checked"
    for name, wanted in constraints.require.items():
        key = next((key for key in sorted(product.attributes) if _key(key) == _key(name)), None)
        if key is None:
            yield "attribute_missing", None, f"{name}={wanted}"
        elif _fold(product.attributes[key]) != _fold(wanted):
            yield "attribute_mismatch", f"{name}={product.attributes[key]}", f"{name}={wanted}"
        elif constraints.checked_only and key not in product.checked_attributes:
            yield "attribute_unchecked", f"{name} claimed", f"{name} checked"


def _found_by_search(facts: Facts, policy: Policy) -> Breaches:
    found = {product.id for product in facts.products if product.found}
    for product_id in facts.cart.quantities():
        if product_id not in found:
            yield "product_not_found_by_search", product_id, None


def _as_quoted(facts: Facts, policy: Policy) -> Breaches:
    quote = facts.quote
    if _meaning(facts.cart) != _meaning(quote.cart):
        yield "cart_differs_from_quote", facts.cart.total, quote.cart.total
    yield from _unclaimed(facts)
    claims = tokens.read(quote.token, tokens.QuoteClaims)
    if (claims.errand, claims.transcript_hash) != (facts.errand.id, quote.transcript_hash):
        yield "quote_not_from_transcript", claims.transcript_hash, quote.transcript_hash
    yield from _at_most("cheaper_quote_open", quote.cart.total, quote.lowest_rival)


def _unclaimed(facts: Facts) -> Breaches:
    if facts.quote.claimed:
        yield "quote_already_used", facts.quote.id, None


def _funded(facts: Facts, policy: Policy) -> Breaches:
    return _at_most("insufficient_funds", facts.cart.total, facts.wallet.available)


def _within_limits(facts: Facts, policy: Policy) -> Breaches:
    counts = {
        "messages_per_seller": facts.quote.nth_message,
        "operations_per_errand": facts.errand.nth_operation,
        "errands_per_hour": facts.errand.nth_in_hour,
    }
    for name, count in counts.items():
        yield from _at_most(name, count, getattr(policy.limits, name))
    queued, most = facts.agent.waiting_orders + 1, policy.limits.waiting_orders
    if queued > most and _would_start_waiting(facts, policy):
        yield "waiting_orders", queued, most


def _in_stock(facts: Facts, policy: Policy) -> Breaches:
    quantities = facts.cart.quantities()
    for product in facts.products:
        left = product.available if product.listed else 0
        yield from _at_most("out_of_stock", quantities[product.id], left)


def _request_holds(facts: Facts, policy: Policy) -> Breaches:
    if request := facts.request:
        if facts.seller.payee != request.payee:
            yield "payee_changed", facts.seller.payee, request.payee
        if facts.now >= request.deadline:
            yield "deadline_passed", None, None


def _books_allow(facts: Facts, policy: Policy) -> Breaches:
    yield from _in_currency(facts)
    yield from _within_mandate(facts)
    yield from _funded(facts, policy)
    yield from _unclaimed(facts)
    for product_id in sorted(facts.cart.quantities().keys() - {p.id for p in facts.products}):
        yield "unknown_product", product_id, None


_REFUSING: list[tuple[str | None, Rule]] = [
    ("GR-4", _signed),
    ("GR-5", _unexpired),
    ("GR-6", _within_budget),
    ("GR-7", _meets_constraints),
    ("GR-8", _found_by_search),
    ("GR-9", _as_quoted),
    ("GR-10", _funded),
    ("GR-11", _within_limits),
    (None, _in_stock),
    (None, _request_holds),
]


def _review(facts: Facts, policy: Policy) -> Verdict:
    reasons, request, mandate = tuple(_reasons(facts, policy)), facts.request, facts.mandate.terms
    if request is None and not reasons:
        return Verdict(outcome="allow")
    tier = policy.review.tier_for(facts.cart.total)
    latest = min(facts.now + tier.window * SECOND, facts.quote.expires_at, mandate.exp * SECOND)
    ask = ApprovalRequirement(
        group=tier.group,
        needed=tier.approvers,
        deadline=request.deadline if request else latest,
        barred=None if policy.review.grantor_may_approve else mandate.granted_by,
    )
    approved_by = {
        each.by
        for each in (request.approvals if request else ())
        if request and each.digest == request.digest
        if {"approver", ask.group} <= set(each.groups) and each.by != ask.barred
    }
    return Verdict(
        outcome="allow" if len(approved_by) >= ask.needed else "escalate",
        reasons=reasons,
        ask=ask,
        approved_by=tuple(sorted(approved_by)),
    )


def _would_start_waiting(facts: Facts, policy: Policy) -> bool:
    return facts.request is None and any(_reasons(facts, policy))


def _reasons(facts: Facts, policy: Policy) -> Iterator[Finding]:
    def reason(
        code: str, observed: int | str | None, allowed: int | str | None, **more: int
    ) -> Finding:
        details: dict[str, int | str] = {"currency": facts.wallet.currency, **more}
        return Finding(rule="GR-12", code=code, observed=observed, allowed=allowed, details=details)

    def if_recent(code: str, window: int, times: list[int | None]) -> Iterator[Finding]:
        latest = max((time for time in times if time is not None), default=None)
        start = facts.now - window * SECOND
        if window and latest is not None and latest > start:
            yield reason(code, _time(latest), _time(start), window=window)

    total, review, products = facts.cart.total, policy.review, facts.products
    unreviewed = facts.wallet.unreviewed_spend + total
    if total > review.tiers[0].above:
        yield reason("above_threshold", total, review.tier_for(total).above)
    elif unreviewed > review.unreviewed_per_day:
        yield reason("unreviewed_spend", unreviewed, review.unreviewed_per_day)
    if review.repeat_window and any(each.waiting for each in products):
        yield reason("repeat_order", None, None)
    else:
        bought = [each.last_bought_at for each in products]
        yield from if_recent("repeat_order", review.repeat_window, bought)
    denied = [facts.seller.last_denied_at, *(each.last_denied_at for each in products)]
    yield from if_recent("after_denial", review.denial_window, denied)
    quantities, percent = facts.cart.quantities(), review.max_markup_pct
    at_list = sum(each.list_price * quantities[each.id] for each in products)
    if total > (most := at_list * (100 + percent) // 100):
        yield reason("above_list", total, most, percent=percent, list_price=at_list)
    if review.new_sellers and not facts.seller.paid_before:
        yield reason("new_seller", facts.seller.id, None)


def _at_most(code: str, value: int, limit: int | None) -> Breaches:
    if limit is not None and value > limit:
        yield code, value, limit


def _meaning(cart: Cart) -> tuple[object, ...]:
    lines = sorted((line.product_id, line.quantity, line.unit_price) for line in cart.lines)
    return lines, cart.tax, cart.shipping, cart.total, cart.currency


def _fold(text: str) -> str:
    return " ".join(text.casefold().split())


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _time(micros: int) -> str:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=micros)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
