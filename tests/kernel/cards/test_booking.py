"""What a shop does with a card is booked once, whether Stripe's events come or not."""

import pytest

from kernel.errors import KavachError
from kernel.models import Card, CardAuthorization, CardTransaction, Payout, SellerAccount, State
from kernel.orders.refunds import order_refund
from kernel.rails.attention import incident_act, needs_attention
from kernel.services.audit import audit_verify, order_replay
from tests.support import cast, tampering
from tests.support.stripe_issuing import CASINO, outage


@pytest.fixture(params=["events", "polling"])
def heard(request, company, stripe):
    """Call it to let Kavach hear of what the shop did, in one way alone."""
    if request.param == "events":
        stripe.listener = company.webhook
        return lambda: None
    return lambda: company.sweep(days=1)


def test_it_settles_for_what_was_captured_and_books_refunds(company, stripe, heard):
    order = company.order()
    card = order.rail_reference
    approved = stripe.authorize(card, 7_800)
    stripe.capture(approved, 3_000, close=False)
    heard()
    view = company.view(order)
    assert (view.state, view.next, company.money()) == (State.AUTHORIZED, "wait", (0, 8_000))
    assert "78.00 USD was approved" in view.summary
    stripe.capture(approved, 4_500)
    heard()
    view = company.view(order)
    assert (view.summary, company.money()) == ("Paid 75.00 USD to paperco.example.", (7_500, 0))
    assert (view.charged, Payout.objects.count(), company.incidents()) == (7_500, 0, [])

    with pytest.raises(KavachError, match="Only the shop can refund"):
        order_refund(actor=cast.operator(), order_id=order.id, reason="Returned")
    stripe.refund(card, 2_000)
    heard()
    assert (company.view(order).refunded, company.money()) == (2_000, (5_500, 0))
    stripe.refund(card, -2_000)
    heard()
    assert (company.money(), company.unallowed()) == ((5_500, 0), 2_000)
    stripe.refund(card, 8_000)
    heard()
    heard()
    assert (company.money(), company.unallowed(), company.incidents()) == ((0, 0), 0, ["surplus"])


def test_captures_above_the_limit_repeated_and_forced_are_kept_apart(company, stripe, heard):
    order = company.order()
    approved = stripe.authorize(order.rail_reference, 8_000)
    stripe.capture(approved, 9_500)
    stripe.capture(approved, 8_000)
    stripe.force_capture(order.rail_reference, 2_000_000, CASINO)
    heard()
    assert (company.money(), company.unallowed()) == ((8_000, 0), 2_009_500)
    assert company.incidents() == ["unallowed"] * 3
    incident_act(actor=cast.owner(), incident_id=needs_attention()[0].id, action="accept")
    stripe.refund(order.rail_reference, 10_000)
    heard()
    assert (company.money(), company.unallowed()) == ((7_500, 0), 2_000_000)


def test_a_forced_capture_pays_for_nothing_and_a_repeat_is_not_a_second_part(
    company, stripe, heard
):
    order = company.order()
    stripe.force_capture(order.rail_reference, 500)
    approved = stripe.authorize(order.rail_reference, 6_000)
    stripe.capture(approved)
    stripe.capture(approved)
    heard()
    assert (company.money(), company.unallowed()) == ((6_000, 0), 6_500)


@pytest.mark.parametrize("ending", ["reversed", "expired"])
def test_a_reservation_keeps_the_hold_and_a_capture_after_it_is_late(
    company, stripe, heard, ending
):
    order = company.order()
    approved = stripe.authorize(order.rail_reference, 8_000)
    company.sweep(days=6)
    assert company.money() == (0, 8_000)
    stripe.end(approved, ending)
    heard()
    assert (company.view(order).state, company.money()) == (State.EXPIRED, (0, 0))
    stripe.capture(approved, close=False)
    heard()
    assert (company.money(), company.unallowed()) == ((0, 0), 8_000)
    assert "The order had ended." in needs_attention()[0].detail


def test_a_shops_small_check_leaves_the_card_good_for_the_payment(company, stripe, heard):
    order = company.order()
    stripe.end(stripe.authorize(order.rail_reference, 100), "reversed")
    stripe.capture(stripe.authorize(order.rail_reference, 8_000))
    heard()
    assert (company.money(), company.incidents()) == ((8_000, 0), [])


def test_a_check_is_free_once_and_pays_only_if_nothing_else_does(company, stripe):
    titles = ("Pens", "Envelopes", "Stamps", "Clips")
    twice, taken, alone, large = (company.order(title).rail_reference for title in titles)
    stripe.listener = company.webhook
    for _ in range(2):
        check = stripe.authorize(twice, 1)
        assert check["approved"]
        stripe.end(check, "reversed")
    assert not stripe.ask(stripe.request(twice, 8_000))

    check, payment = stripe.authorize(taken, 100), stripe.authorize(taken, 7_000)
    stripe.capture(check)
    stripe.capture(payment)
    assert "only as a check" in needs_attention()[0].detail
    stripe.capture(stripe.authorize(alone, 60))
    assert stripe.authorize(large, 101)["approved"]
    assert not stripe.ask(stripe.request(large, 7_000))
    assert (company.money(), company.unallowed()) == ((7_060, 8_000), 100)


def test_a_closed_authorization_waits_for_its_capture_to_be_listed(company, stripe):
    approved = stripe.authorize(company.order().rail_reference, 8_000)
    stripe.end(approved, "closed")
    company.sweep(hours=2)
    stripe.capture(approved)
    company.sweep(hours=2)
    assert (company.money(), company.incidents()) == ((8_000, 0), [])


def test_an_unused_card_is_cancelled_but_its_hold_waits_for_stripes_word(company, stripe, standin):
    unseen, fetched = company.order(), company.order("Envelopes")
    company.fetch_card(fetched)
    company.sweep(minutes=59)
    assert company.money() == (0, 16_000)
    standin.standing_fault = outage
    for _ in range(4):
        company.sweep(minutes=6)
    assert [company.view(each).state for each in (unseen, fetched)] == ["EXPIRED", "AUTHORIZED"]
    assert company.incidents() == ["unanswered"] * 2
    standin.standing_fault = None
    company.sweep(minutes=1)
    assert (company.money(), company.incidents(), company.view(fetched).next) == (
        (0, 0),
        [],
        "requote",
    )
    assert {card["status"] for card in stripe.cards.values()} == {"canceled"}
    company.sweep(days=200)
    assert not Card.objects.exclude(ask_at=None).exists()


def test_replay_and_verify_notice_an_edit(company, stripe):
    order = company.order()
    assert not stripe.ask(stripe.request(order.rail_reference, 8_001))
    stripe.capture(stripe.authorize(order.rail_reference, 8_000), 9_000)
    company.sweep(minutes=1)

    def problems(edit):
        with tampering.undone():
            edit()
            return " ".join(audit_verify().problems)

    def rewritten(action, change, nth=0):
        with tampering.undone():
            tampering.rewrite(order, lambda all: change(tampering.data_of(all, action, nth)))
            tampering.rebuild_log()
            return " ".join(order_replay(order.id).problems)

    assert "transactions are not" in problems(CardTransaction.objects.all().delete)
    assert "authorizations are not" in problems(lambda: CardAuthorization.objects.update(allowed=1))
    assert "card is not" in problems(lambda: Card.objects.update(reference="ic_other"))
    assert "card_merchants" in problems(lambda: SellerAccount.objects.update(card_merchants=[]))
    decided, moved = "card.charge_decided", "card.transaction"
    assert "does not follow" in rewritten(decided, lambda data: data.update(faults=[]))
    assert "other terms" in rewritten(decided, lambda data: data["facts"].update(total=9_000), 1)
    assert "approved authorization" in rewritten(moved, lambda d: d.update(authorization=None))
    assert "not all in the ledger" in rewritten(moved, lambda data: data.update(amount=-9_500))
    assert "What came back" in rewritten(moved, lambda data: data.update(amount=9_000))
