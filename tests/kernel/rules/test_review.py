"""GR-12: when a person is asked, and whose approval counts."""

import pytest

from kernel.policy_file import policy_from_toml
from kernel.rules.current import ApprovalTerms
from kernel.rules.policy import DAY, HOUR, Policy
from kernel.rules.v2.decide import decide
from tests.support.facts import NOW, at, facts, lamps

DEFAULT = Policy.default("USD")
TIERED = policy_from_toml(
    """
    [review]
    grantor_may_approve = false
    [[review.tiers]]
    above = "5000.00"
    group = "finance"
    approvers = 2
    [[review.tiers]]
    above = "1000.00"
    window = "2h"
    """,
    "USD",
)
HUGE = lamps(300_000)


def review(toml):
    return policy_from_toml(f"[review]\n{toml}", "USD")


def reasons(policy=DEFAULT, **changes):
    decision = decide(facts(**changes), policy)
    assert decision.outcome == ("escalate" if decision.reasons else "allow")
    return [reason.code for reason in decision.reasons]


def ago(part, fact, seconds):
    return {part: {fact: at(-seconds)}}


@pytest.mark.parametrize(
    ("code", "caught", "twin"),
    [
        ("above_threshold", {"cart": lamps(100_001, 1)}, {"cart": lamps(100_000, 1)}),
        (
            "unreviewed_spend",
            {"wallet": {"unreviewed_spend": 86_001}},
            {"wallet": {"unreviewed_spend": 86_000}},
        ),
        ("repeat_order", {"product": {"waiting": True}}, {}),
        (
            "repeat_order",
            ago("product", "last_bought_at", DAY - 1),
            ago("product", "last_bought_at", DAY),
        ),
        *(
            (
                "after_denial",
                ago(part, "last_denied_at", 7 * DAY - 1),
                ago(part, "last_denied_at", 7 * DAY),
            )
            for part in ("product", "seller")
        ),
        ("above_list", {"cart": lamps(shipping=3_501)}, {"cart": lamps(shipping=3_500)}),
        ("above_list", {"product": {"list_price": 5_599}}, {"product": {"list_price": 5_600}}),
    ],
)
def test_each_reason_asks_a_person_and_its_twin_does_not(code, caught, twin):
    assert reasons(**caught) == [code]
    assert reasons(**twin) == []


def test_a_first_order_with_a_seller_asks_only_where_the_policy_says_so():
    asks = review("new_sellers = true")
    assert reasons(asks, seller={"last_payee": None}) == ["new_seller"]
    assert reasons(asks) == reasons(seller={"last_payee": None}) == []


def test_a_window_of_zero_turns_its_check_off():
    history = {"waiting": True, "last_bought_at": at(0), "last_denied_at": at(0)}
    assert reasons(product=history) == ["repeat_order", "after_denial"]
    assert reasons(review('repeat_window = "0s"\ndenial_window = "0s"'), product=history) == []


@pytest.mark.parametrize(
    ("changes", "group", "needed"),
    [
        ({"product": {"waiting": True}}, "approver", 1),
        ({"cart": lamps(250_000)}, "approver", 1),
        ({"cart": HUGE}, "finance", 2),
    ],
)
def test_the_tier_is_the_highest_below_the_total_or_else_the_lowest(changes, group, needed):
    ask = decide(facts(**changes), TIERED).ask
    assert (ask.group, ask.needed) == (group, needed)


@pytest.mark.parametrize(
    ("claims", "seconds"),
    [
        ({}, 2 * HOUR),
        ({"quote": {"exp": NOW + HOUR}}, HOUR),
        ({"mandate": {"exp": NOW + 60}}, 60),
    ],
)
def test_the_deadline_is_the_earliest_of_window_quote_and_mandate(claims, seconds):
    assert decide(facts(lamps(75_000), claims=claims), TIERED).ask.deadline == at(seconds)


def answered(*approvals, cart=HUGE, **changes):
    shown = ApprovalTerms.of("ord_1", facts(cart), ["above_threshold"])
    request = shown.model_dump(include={"payee", "products", "reasons"})
    request |= {"digest": "shown", "deadline": at(60), "approvals": approvals}
    return decide(facts(cart, request=request | changes.pop("request", {}), **changes), TIERED)


def yes(by, groups=("approver", "finance"), digest="shown"):
    return {"by": by, "groups": groups, "digest": digest}


def test_enough_eligible_approvals_allow_it():
    decision = answered(yes("first"), yes("second"))
    assert (decision.outcome, decision.approved_by) == ("allow", ("first", "second"))


@pytest.mark.parametrize(
    "second",
    [
        yes("first"),
        yes("owner"),
        yes("second", groups=["approver"]),
        yes("second", groups=["finance"]),
        yes("second", digest="other terms"),
    ],
)
def test_an_approval_that_does_not_count_keeps_it_waiting_to_the_same_deadline(second):
    decision = answered(yes("first"), second)
    assert (decision.outcome, decision.ask.deadline) == ("escalate", at(60))


def test_a_waiting_order_needs_a_person_even_once_its_reason_has_gone():
    assert answered(cart=lamps()).outcome == "escalate"


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"mandate": {"revoked": True}}, "mandate_revoked"),
        ({"seller": {"payee": "someone else"}}, "payee_changed"),
        ({"request": {"deadline": at(0)}}, "deadline_passed"),
    ],
)
def test_approvals_satisfy_no_other_rule(changes, code):
    decision = answered(yes("first"), yes("second"), **changes)
    assert [violation.code for violation in decision.violations] == [code]
