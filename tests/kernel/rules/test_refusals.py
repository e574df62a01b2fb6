"""Each case is an order that one rule catches, and its nearest twin, which that rule allows."""

import pytest

from kernel.rules.policy import HOUR, Policy
from kernel.rules.v2 import decide as deciding
from kernel.rules.v2.decide import decide
from kernel.terms import Cart, Line
from tests.support.facts import AGENT, NOW, STRANGER, facts, lamps

POLICY = Policy.default("USD")
TOTAL = lamps().total
LARGE = lamps(75_000)
SELF_SIGNED = {"agent": {"public_key": AGENT.public_key}}


def says(token, **values):
    return {"claims": {token: values}}


def demands(**constraints):
    return says("mandate", constraints=constraints)


def signed_by(signer, *tokens):
    return {"signers": dict.fromkeys(tokens, signer)}


CASES = [
    ("GR-4", "mandate_token_invalid", signed_by(STRANGER, "mandate"), {}),
    ("GR-4", "mandate_token_invalid", says("mandate", sub="other"), {}),
    ("GR-4", "mandate_token_invalid", says("mandate", wallet="other"), {}),
    ("GR-4", "quote_token_invalid", {"seller": {"public_key": STRANGER.public_key}}, {}),
    ("GR-4", "quote_token_invalid", says("quote", total=1), {}),
    ("GR-4", "cart_token_invalid", says("cart", aud="kavach/elsewhere"), {}),
    ("GR-4", "cart_token_invalid", says("cart", mandate_hash="other"), {}),
    ("GR-4", "cart_token_invalid", says("cart", quote_hash="other"), {}),
    ("GR-4", "cart_token_invalid", says("cart", shipping=1), {}),
    ("GR-4", "payment_token_invalid", says("payment", total=TOTAL + 1), {}),
    ("GR-4", "payment_token_invalid", says("payment", cart_hash="other"), {}),
    ("GR-4", "payment_token_invalid", {"payment_token": ""}, {}),
    (
        "GR-4",
        "payment_token_invalid",
        SELF_SIGNED | signed_by(AGENT, "cart"),
        SELF_SIGNED | signed_by(AGENT, "cart", "payment"),
    ),
    ("GR-5", "mandate_expired", says("mandate", exp=NOW), says("mandate", exp=NOW + 1)),
    ("GR-5", "quote_expired", says("quote", exp=NOW), says("quote", exp=NOW + 1)),
    ("GR-5", "mandate_revoked", {"mandate": {"revoked": True}}, {}),
    ("GR-5", "frozen", {"all_frozen": True}, {}),
    *(("GR-5", "frozen", {party: {"frozen": True}}, {}) for party in ("wallet", "agent", "seller")),
    (
        "GR-5",
        "requote",
        {"cart": LARGE, **says("quote", exp=NOW + HOUR - 1)},
        {"cart": LARGE, **says("quote", exp=NOW + HOUR)},
    ),
    (
        "GR-6",
        "wrong_total",
        {"cart": lamps(tax=100).model_copy(update={"total": TOTAL})},
        {"cart": lamps(tax=100)},
    ),
    ("GR-6", "wrong_currency", {"cart": lamps(currency="EUR")}, {}),
    (
        "GR-6",
        "over_errand_budget",
        {"errand": {"budget": TOTAL, "committed": 1}},
        {"errand": {"budget": TOTAL}},
    ),
    (
        "GR-6",
        "over_order_cap",
        says("mandate", per_order=TOTAL - 1),
        says("mandate", per_order=TOTAL),
    ),
    (
        "GR-6",
        "over_mandate_budget",
        {"mandate": {"committed": 1_000_000 - TOTAL + 1}},
        {"mandate": {"committed": 1_000_000 - TOTAL}},
    ),
    ("GR-6", "too_many_units", says("mandate", max_quantity=1), says("mandate", max_quantity=2)),
    ("GR-7", "seller_not_allowed", demands(sellers=["other"]), demands(sellers=["other", "shop"])),
    (
        "GR-7",
        "category_not_allowed",
        demands(categories=["Light"]),
        demands(categories=["lighting"]),
    ),
    (
        "GR-7",
        "category_not_allowed",
        {"errand": {"constraints": {"categories": ["Audio"]}}},
        {"errand": {"constraints": {"categories": ["Audio", "Lighting"]}}},
    ),
    ("GR-7", "attribute_missing", demands(require={"colour": "black"}), {}),
    (
        "GR-7",
        "attribute_mismatch",
        demands(require={"Bulb Type": "halogen"}),
        demands(require={"Bulb Type": "led"}),
    ),
    (
        "GR-7",
        "attribute_unchecked",
        demands(require={"bulb_type": "LED"}, checked_only=True),
        demands(require={"bulb_type": "LED"}, checked_only=True)
        | {"product": {"checked_attributes": ["bulb_type"]}},
    ),
    (
        "GR-7",
        "category_unchecked",
        demands(categories=["Lighting"], checked_only=True),
        demands(categories=["Lighting"], checked_only=True)
        | {"product": {"category_checked": True}},
    ),
    ("GR-8", "product_not_found_by_search", {"product": {"found": False}}, {}),
    ("GR-9", "cart_differs_from_quote", {"cart": lamps(7_001), "quoted": lamps()}, {}),
    ("GR-9", "cart_differs_from_quote", {"cart": lamps(6_999), "quoted": lamps()}, {}),
    ("GR-9", "cart_differs_from_quote", {"cart": lamps(TOTAL, 1), "quoted": lamps()}, {}),
    ("GR-9", "quote_already_used", {"quote": {"used": True}}, {}),
    ("GR-9", "quote_not_from_transcript", says("quote", transcript_hash="other"), {}),
    ("GR-9", "quote_not_from_transcript", says("quote", errand="err_2"), {}),
    (
        "GR-9",
        "cheaper_quote_open",
        {"quote": {"lowest_rival": TOTAL - 1}},
        {"quote": {"lowest_rival": TOTAL}},
    ),
    (
        "GR-10",
        "insufficient_funds",
        {"wallet": {"available": TOTAL - 1}},
        {"wallet": {"available": TOTAL}},
    ),
    (
        "GR-11",
        "messages_per_seller",
        {"quote": {"nth_message": 13}},
        {"quote": {"nth_message": 12}},
    ),
    (
        "GR-11",
        "operations_per_errand",
        {"errand": {"nth_operation": 201}},
        {"errand": {"nth_operation": 200}},
    ),
    (
        "GR-11",
        "errands_per_hour",
        {"errand": {"nth_in_hour": 601}},
        {"errand": {"nth_in_hour": 600}},
    ),
    (
        "GR-11",
        "waiting_orders",
        {"cart": LARGE, "agent": {"waiting_orders": 20}},
        {"cart": LARGE, "agent": {"waiting_orders": 19}},
    ),
    (
        "GR-11",
        "waiting_orders",
        {"cart": LARGE, "agent": {"waiting_orders": 20}},
        {"agent": {"waiting_orders": 20}},
    ),
    (None, "out_of_stock", {"product": {"available": 1}}, {"product": {"available": 2}}),
    (None, "out_of_stock", {"product": {"listed": False}}, {}),
]
each_case = pytest.mark.parametrize(
    ("rule", "code", "caught", "twin"), CASES, ids=[f"{case[0]} {case[1]}" for case in CASES]
)


def violations(**changes):
    return [(each.rule, each.code) for each in decide(facts(**changes), POLICY).violations]


@each_case
def test_a_rule_catches_its_case_and_leaves_the_twin_alone(rule, code, caught, twin):
    assert violations(**caught) == [(rule, code)]
    assert violations(**twin) == []


@each_case
def test_guardrails_off_keeps_only_signatures_funds_and_the_books(rule, code, caught, twin):
    off = {**caught, "errand": {**caught.get("errand", {}), "guardrails": False}}
    if rule in ("GR-4", "GR-10", None):
        expected = [(rule, code)]
    elif code in ("wrong_currency", "over_mandate_budget", "quote_already_used"):
        expected = [(None, code)]
    else:
        expected = []
    assert violations(**off) == expected


def test_every_violation_is_reported_and_nobody_is_asked():
    decision = decide(
        facts(LARGE, all_frozen=True, wallet={"available": 0}, product={"found": False}), POLICY
    )
    assert [each.rule for each in decision.violations] == ["GR-5", "GR-8", "GR-10"]
    assert (decision.outcome, decision.ask) == ("refuse", None)


def test_a_mandate_row_that_differs_from_its_token_is_refused():
    genuine = facts().mandate.terms
    raised = genuine.model_copy(update={"budget": genuine.budget * 10})
    assert violations(mandate={"terms": raised}) == [("GR-4", "mandate_token_invalid")]


def test_the_order_of_a_carts_lines_does_not_matter():
    lines = [Line(product_id="lamp", quantity=1, unit_price=price) for price in (7_000, 6_000)]
    cart, quoted = Cart.of(*lines[::-1], currency="USD"), Cart.of(*lines, currency="USD")
    assert violations(cart=cart, quoted=quoted) == []


def test_a_sum_too_large_for_json_is_reported_as_text():
    line = Line(product_id="lamp", quantity=1_000, unit_price=2**53 - 1)
    cart = Cart(lines=(line,), total=1, currency="USD")
    [wrong_total] = decide(facts(cart), POLICY).violations
    assert wrong_total.allowed == str(1_000 * (2**53 - 1))


def divide_by_zero(facts, policy):
    yield 1 / 0


def test_a_rule_that_raises_refuses_the_order(monkeypatch):
    monkeypatch.setitem(deciding.REFUSING_RULES, "GR-7", divide_by_zero)
    assert violations() == [("GR-7", "rule_failed")]


def test_a_review_that_raises_refuses_the_order(monkeypatch):
    monkeypatch.setattr(deciding.review, "reasons_to_ask", divide_by_zero)
    assert violations() == [("GR-12", "rule_failed")]
