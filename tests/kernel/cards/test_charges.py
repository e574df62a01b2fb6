"""Answering a shop's request to charge a card."""

import threading

import pytest
from django.db import connection, transaction

from kavach_site.api import cards
from kernel.errors import ForbiddenError
from kernel.models import CardAuthorization, Event, SellerAccount, State, Wallet
from kernel.rails.attention import incident_act, needs_attention
from kernel.rails.stripe.records import MAX_ATTEMPTS
from kernel.rules.current import Charge, ChargeFacts, charge_faults
from kernel.rules.wording import why_declined
from kernel.services.changes import ChangePendingError, change_confirm
from kernel.services.controls import control_set
from kernel.services.freezes import freeze_set
from kernel.services.mandates import mandate_revoke
from kernel.store import locks
from tests.support import cast
from tests.support.stripe_issuing import CASINO, PAPERCO, event, signature

CHARGE = {"authorization": "iauth_1", "amount": 80, "currency": "USD", "merchant": "1", "at": 9}
FACTS = {
    "order_state": "AUTHORIZED",
    "total": 80,
    "currency": "USD",
    "pay_by": 10,
    "stopped": False,
    "card_used": False,
    "known_merchants": ("1", "2"),
}


@pytest.mark.parametrize(
    ("charge", "facts", "faults"),
    [
        ({}, {}, []),
        ({"merchant": "3"}, {"known_merchants": ()}, []),
        ({"merchant": "3"}, {}, ["other_merchant"]),
        ({"amount": 81}, {}, ["above_total"]),
        ({"currency": "EUR"}, {}, ["other_currency"]),
        ({"at": 10}, {}, ["too_late"]),
        ({}, {"order_state": "SETTLED"}, ["order_ended"]),
        ({}, {"stopped": True, "card_used": True}, ["stopped", "card_used"]),
    ],
)
def test_every_reason_to_decline(charge, facts, faults):
    found = charge_faults(ChargeFacts(charge=Charge(**CHARGE | charge), **FACTS | facts))
    assert (found, bool(why_declined(found))) == (faults, bool(faults))


def test_one_authorization_within_the_total_whatever_stripe_lets_through(company, stripe):
    card = company.order().rail_reference
    assert not stripe.ask(stripe.request(card, 8_001))
    assert stripe.ask(stripe.request(card, 0))  # a check that the card exists
    first = stripe.request(card, 5_000)
    body = event("issuing_authorization.request", first)
    assert [company.webhook(body, signature(body)).json()["approved"] for _ in "12"] == [True] * 2
    assert not stripe.ask(stripe.request(card, 1))

    def add(amount):
        more = {"amount": amount, "currency": "usd"}
        return stripe.ask(first | {"amount": 5_000, "approved": True, "pending_request": more})

    assert (add(3_001), add(3_000), add(1)) == (False, True, False)
    assert CardAuthorization.objects.get(pk=first["id"]).allowed == 8_000


def test_a_merchant_once_seen_pins_its_cards_until_an_owner_says_otherwise(company, stripe):
    assert stripe.authorize(company.order().rail_reference, 8_000)["approved"]
    order = company.order("Envelopes")
    assert not stripe.authorize(order.rail_reference, 8_000, CASINO)["approved"]
    view = company.view(order)
    assert (view.next, view.payment["last_decline"]) == ("pay", why_declined(["other_merchant"]))
    elsewhere = company.order("Chips", url="https://casino.example/")
    assert stripe.authorize(elsewhere.rail_reference, 8_000, CASINO)["approved"]

    (incident,) = needs_attention()
    with pytest.raises(ForbiddenError):
        incident_act(actor=cast.operator(), incident_id=incident.id, action="pin_too")
    incident_act(actor=cast.owner(), incident_id=incident.id, action="pin_too")
    pins = SellerAccount.objects.values_list("card_merchants", flat=True).filter(pk=order.seller_id)
    assert pins.get() == [PAPERCO["network_id"], CASINO["network_id"]]

    third = {"network_id": "3", "name": None}
    assert not stripe.authorize(order.rail_reference, 8_000, third)["approved"]
    second_owner = cast.person("second", "owner")
    control_set(actor=cast.owner(), name="two_person", on=True)
    with pytest.raises(ChangePendingError) as pending:
        incident_act(actor=cast.owner(), incident_id=needs_attention()[0].id, action="pin_instead")
    assert third["network_id"] not in pins.get()
    change = pending.value.change
    change_confirm(actor=second_owner, change_id=change.id, digest=change.digest)
    assert not stripe.authorize(order.rail_reference, 8_000, PAPERCO)["approved"]
    incident_act(actor=cast.owner(), incident_id=needs_attention()[0].id, action="keep_pin")
    assert (pins.get(), company.incidents()) == (["3"], [])
    assert stripe.authorize(order.rail_reference, 8_000, third)["approved"]


def test_a_freeze_declines_at_once_and_what_was_approved_before_it_still_settles(company, stripe):
    early, late = company.order(), company.order("Envelopes")
    approved = stripe.authorize(early.rail_reference, 8_000)
    freeze_set(actor=cast.operator(), scope="agent", target_id="bot", frozen=True, reason="Odd")
    assert not stripe.authorize(late.rail_reference, 8_000)["approved"]
    assert company.fetch_card(late).json()["code"] == "card_unusable"
    company.sweep(minutes=1)
    assert [company.view(each).state for each in (early, late)] == ["AUTHORIZED", "REFUSED"]
    assert stripe.cards[late.rail_reference]["status"] == "canceled"
    mandate_revoke(actor=cast.owner(), mandate_id=company.bot.mandate.id)
    stripe.capture(approved)
    company.sweep(minutes=10)
    assert (company.money(), company.incidents()) == ((8_000, 0), [])


def test_any_doubt_declines(company, stripe, settings):
    card = company.order().rail_reference
    good = stripe.request(card, 100)
    for doubt in (
        {"card": {"id": "ic_unknown"}},
        {"pending_request": None},
        {"pending_request": {"amount": -1, "currency": "usd"}},
        {"pending_request": {"amount": "100", "currency": "usd"}},
        {"merchant_data": {}},
    ):
        assert stripe.ask(good | doubt) is False
    key, settings.STRIPE_SECRET_KEY = settings.STRIPE_SECRET_KEY, "sk_live_1"
    assert stripe.ask(good) is False
    settings.STRIPE_SECRET_KEY = key
    assert stripe.ask(good)


def test_only_a_recent_signature_of_stripes_is_heard(company, stripe, settings):
    request = stripe.request(company.order().rail_reference, 100)
    body = event("issuing_authorization.request", request)
    for bad in ("", "t=1,v1=é", signature(body, "whsec_other"), signature(body, age=400)):
        assert company.webhook(body, bad).json()["code"] == "bad_signature"
    assert company.webhook(b"\xff", signature(b"\xff")).json()["code"] == "bad_signature"
    assert company.webhook(b"[]", signature(b"[]")).json()["code"] == "bad_event"
    other = event("payment_method.attached", {"card": {"brand": "visa"}})
    assert company.webhook(other, signature(other)).json() == {"approved": None}
    settings.STRIPE_WEBHOOK_SECRET = ""
    assert company.webhook(body, signature(body, "")).status_code == 403
    assert not CardAuthorization.objects.exists()


def test_it_declines_rather_than_wait_for_a_lock(company, stripe, monkeypatch):
    card = company.order().rail_reference
    locked, answered, decided = threading.Event(), threading.Event(), threading.Event()

    def hold_the_lock():
        with transaction.atomic():
            locks.lock(Wallet, "main")
            locked.set()
            answered.wait(60)
        connection.close()

    def decide(*arguments, answer=cards._answer):
        try:
            return answer(*arguments)
        finally:
            decided.set()

    holder = threading.Thread(target=hold_the_lock)
    holder.start()
    assert locked.wait(60)
    with monkeypatch.context() as patch:
        patch.setattr(cards, "DECIDE_SECONDS", 0.5)
        patch.setattr(cards, "_answer", decide)
        assert stripe.ask(stripe.request(card, 8_000)) is False
    answered.set()
    holder.join()
    assert decided.wait(60)
    assert not CardAuthorization.objects.exists()
    assert stripe.authorize(card, 8_000)["approved"]


def test_an_approval_that_never_reached_the_shop_frees_the_card(company, stripe):
    order = company.order()
    assert not stripe.authorize(order.rail_reference, 8_000, on_timeout=False)["approved"]
    assert company.view(order).next == "wait"
    company.sweep(seconds=15)
    assert stripe.ask(stripe.request(order.rail_reference, 8_000))  # and Stripe never lists it
    company.sweep(minutes=5)
    assert company.view(order).next == "wait"
    company.sweep(minutes=10)
    assert company.view(order).next == "pay"


def test_what_stripe_approves_by_itself_is_judged_afterwards(company, stripe):
    within, beyond = company.order(), company.order("Envelopes")
    stripe.webhook = None
    stripe.capture(stripe.authorize(within.rail_reference, 7_000))
    company.sweep(minutes=1)
    stripe.capture(stripe.authorize(beyond.rail_reference, 6_000, CASINO))
    company.sweep(minutes=1)
    assert (company.money(), company.unallowed()) == ((7_000, 8_000), 6_000)
    assert company.incidents() == ["unasked", "unasked", "unallowed"]


def test_a_card_can_be_tried_only_so_often(company, stripe):
    order = company.order()
    for _ in range(MAX_ATTEMPTS):
        stripe.ask(stripe.request(order.rail_reference, 9_000))
    assert not stripe.ask(stripe.request(order.rail_reference, 8_000))
    assert Event.objects.filter(action="card.charge_decided").count() == MAX_ATTEMPTS
    company.sweep(seconds=15)
    assert company.view(order).state == State.EXPIRED
