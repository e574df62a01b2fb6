"""GR-12: when a person decides, who that is, and whose approvals count."""

from collections.abc import Collection, Iterator

from kernel.clock import SECOND, format_duration, rfc3339
from kernel.money import format_amount
from kernel.rules.facts import Facts, RequestFacts
from kernel.rules.policy import Policy
from kernel.rules.verdicts import ApprovalRequirement, Violation

APPROVER_ROLE = "approver"


def reasons_to_ask(facts: Facts, policy: Policy) -> Iterator[Violation]:
    """GR-12"""
    for reasons in (_by_amount, _by_repeat, _by_denial, _by_markup, _by_new_seller):
        yield from reasons(facts, policy)


def would_start_waiting(facts: Facts, policy: Policy) -> bool:
    return facts.request is None and any(reasons_to_ask(facts, policy))


def whom_to_ask(facts: Facts, policy: Policy) -> ApprovalRequirement:
    tier = policy.review.tier_for(facts.cart.total)
    mandate = facts.mandate.terms
    if facts.request is None:
        deadline = min(
            facts.now + tier.window * SECOND, facts.quote.expires_at, mandate.exp * SECOND
        )
    else:
        deadline = facts.request.deadline
    return ApprovalRequirement(
        group=tier.group,
        needed=tier.approvers,
        deadline=deadline,
        barred=None if policy.review.grantor_may_approve else mandate.granted_by,
    )


def may_answer(groups: Collection[str], group: str) -> bool:
    return APPROVER_ROLE in groups and group in groups


def approvers(request: RequestFacts, ask: ApprovalRequirement) -> tuple[str, ...]:
    """The different, eligible people who approved exactly these terms."""
    names = {
        approval.by
        for approval in request.approvals
        if approval.digest == request.digest
        and may_answer(approval.groups, ask.group)
        and approval.by != ask.barred
    }
    return tuple(sorted(names))


def _by_amount(facts: Facts, policy: Policy) -> Iterator[Violation]:
    total, currency, review = facts.cart.total, facts.wallet.currency, policy.review
    unreviewed = facts.wallet.unreviewed_spend + total
    if total > review.threshold:
        above = review.tier_for(total).above
        message = f"The total is above {format_amount(above, currency)}."
        yield _reason("above_threshold", message, total, above)
    elif unreviewed > review.unreviewed_per_day:
        yield _reason(
            "unreviewed_spend",
            f"It would bring what the wallet spent without review in 24 hours to "
            f"{format_amount(unreviewed, currency)}, over the limit of "
            f"{format_amount(review.unreviewed_per_day, currency)}.",
            unreviewed,
            review.unreviewed_per_day,
        )


def _by_repeat(facts: Facts, policy: Policy) -> Iterator[Violation]:
    window = policy.review.repeat_window
    if window and any(product.waiting for product in facts.products):
        message = "It may be a duplicate: another order for the same goods is waiting for approval."
        yield _reason("repeat_order", message, None, None)
    else:
        bought = [product.last_bought_at for product in facts.products]
        message = "It may be a duplicate: the same goods were bought within the last {window}."
        yield from _if_recent(facts, bought, window, "repeat_order", message)


def _by_denial(facts: Facts, policy: Policy) -> Iterator[Violation]:
    denied = [facts.seller.last_denied_at, *(each.last_denied_at for each in facts.products)]
    message = "An order for the same goods or from this seller was denied within the last {window}."
    return _if_recent(facts, denied, policy.review.denial_window, "after_denial", message)


def _if_recent(
    facts: Facts, times: list[int | None], window: int, code: str, message: str
) -> Iterator[Violation]:
    latest = max((time for time in times if time is not None), default=None)
    start = facts.now - window * SECOND
    if window and latest is not None and latest > start:
        sentence = message.format(window=format_duration(window))
        yield _reason(code, sentence, rfc3339(latest), rfc3339(start))


def _by_markup(facts: Facts, policy: Policy) -> Iterator[Violation]:
    quantities, percent = facts.cart.quantities(), policy.review.max_markup_pct
    at_list = sum(product.list_price * quantities[product.id] for product in facts.products)
    most = at_list * (100 + percent) // 100
    if facts.cart.total > most:
        yield _reason(
            "above_list",
            f"With tax and shipping, the total is more than {percent}% above the list price of "
            f"{format_amount(at_list, facts.wallet.currency)}.",
            facts.cart.total,
            most,
        )


def _by_new_seller(facts: Facts, policy: Policy) -> Iterator[Violation]:
    if policy.review.new_sellers and not facts.seller.paid_before:
        message = "It is this wallet's first order with the seller."
        yield _reason("new_seller", message, facts.seller.id, None)


def _reason(
    code: str, message: str, observed: int | str | None, allowed: int | str | None
) -> Violation:
    return Violation(rule="GR-12", code=code, message=message, observed=observed, allowed=allowed)
