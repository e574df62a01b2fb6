"""From an allowed order to its settlement, whichever messages arrive."""

from itertools import permutations

import pytest

from kernel.models import RailIncident, State
from tests.support import cast
from tests.support import razorpay_standin as faults
from tests.support.razorpay_account import Webhook, sign
from tests.support.razorpay_standin import Fault


def test_an_allowed_order_rests_with_its_hold_until_it_is_paid(shop, account):
    response = shop.post_order()
    body = response.json()
    assert (response.status_code, body["state"], body["next"]) == (202, "AUTHORIZED", "pay")
    assert body["receipt"] is None
    (remote,) = account.orders.values()
    assert (remote["receipt"], remote["amount"]) == (body["id"], shop.price)
    assert (body["payment"]["order_id"], body["payment"]["key_id"]) == (
        remote["id"],
        account.key_id,
    )
    assert account.key_secret not in response.text
    assert shop.funds() == (shop.opening, shop.price)

    confirmed = shop.confirm(account.pay(remote["id"]))
    assert (confirmed.status_code, confirmed.json()["state"]) == (200, "SETTLED")
    assert confirmed.json()["receipt"]
    assert shop.funds() == (shop.opening - shop.price, 0)


def test_the_ledger_and_the_log_say_where_the_money_came_from_and_went(shop, account):
    order = shop.paid_order()
    (payment_id,) = account.payments
    assert set(order.entries.values_list("id", "debit", "credit")) == {
        (f"payment:{order.id}", f"wallet:{order.wallet_id}", f"payee:{order.payee}"),
        (f"collection:{payment_id}", "outside:razorpay-payers", "rail:razorpay"),
    }
    settled = shop.events(order).get(action="order.settled").data
    assert (settled["rail_order"], settled["rail_payment"]) == (order.rail_reference, payment_id)


@pytest.mark.parametrize("arrivals", list(permutations(["confirm", "webhooks", "sweep"])))
def test_messages_repeated_in_any_order_settle_once(shop, account, arrivals):
    order = shop.order()
    confirmation = account.pay(order.rail_reference)
    for arrival in arrivals * 2:
        if arrival == "confirm":
            assert shop.confirm(confirmation).status_code == 200
        elif arrival == "webhooks":
            assert {shop.deliver(each).status_code for each in account.webhooks[::-1]} == {200}
        else:
            shop.sweep()
        assert shop.state(order) == State.SETTLED
    assert account.kept() == shop.price
    assert not RailIncident.objects.exists()


def test_a_stale_failure_does_not_undo_a_payment(shop, account):
    order = shop.order()
    payment_id = account.pay(order.rail_reference, "failed")["razorpay_payment_id"]
    (failed,) = account.webhooks
    shop.deliver(failed)
    assert shop.state(order) == State.AUTHORIZED
    account.authorize(payment_id)
    shop.deliver(failed)
    assert shop.state(order) == State.SETTLED


def test_a_second_try_pays_after_a_failed_one(shop, account):
    order = shop.order()
    assert shop.confirm(account.pay(order.rail_reference, "failed")).status_code == 202
    assert shop.confirm(account.pay(order.rail_reference)).status_code == 200


def test_a_capture_that_finds_the_payment_captured_goes_on(shop, standin, account):
    confirmation = account.pay(shop.order().rail_reference)
    payment_id = confirmation["razorpay_payment_id"]
    standin.spoil("capture", Fault(before=lambda: account.capture(payment_id)))
    assert shop.confirm(confirmation).status_code == 200
    assert standin.calls() == ["create", "fetch", "capture", "fetch"]


@pytest.mark.parametrize("call", ["fetch", "capture"])
@pytest.mark.parametrize("fault", [faults.REQUEST_LOST, faults.HTML_504])
def test_an_unclear_reply_keeps_the_hold_and_is_asked_again(shop, standin, account, call, fault):
    order = shop.order()
    standin.spoil(call, fault)
    assert shop.confirm(account.pay(order.rail_reference)).status_code == 202
    assert shop.funds() == (shop.opening, shop.price)
    shop.sweep()
    assert shop.state(order) == State.SETTLED


@pytest.mark.parametrize("difference", [{"amount": 100}, {"currency": "USD"}])
@pytest.mark.parametrize("always_captures", [False, True])
def test_a_payment_that_differs_is_not_settled(shop, standin, account, difference, always_captures):
    account.always_captures = always_captures
    order = shop.order()
    response = shop.confirm(account.pay(order.rail_reference, **difference))
    shop.sweep()
    assert (response.status_code, response.json()["code"]) == (409, "payment_mismatch")
    assert shop.state(order) == State.AUTHORIZED
    assert "capture" not in standin.calls()
    assert shop.attention() == ["mismatch"]


def test_another_orders_payment_settles_only_that_order(shop, account):
    order, other = shop.order(), shop.order()
    payment_id = account.pay(other.rail_reference)["razorpay_payment_id"]
    assert shop.confirm(account.confirmation(order.rail_reference, payment_id)).status_code == 409
    shop.sweep()
    assert (shop.state(order), shop.state(other)) == (State.AUTHORIZED, State.SETTLED)
    assert shop.attention() == ["mismatch"]


def test_a_payment_already_refunded_settles_nothing(shop, account):
    account.always_captures = True
    order = shop.order()
    account.refund_create(account.pay(order.rail_reference)["razorpay_payment_id"], {})
    shop.sweep()
    assert shop.state(order) == State.AUTHORIZED
    assert shop.attention() == ["mismatch"]


def test_a_bad_confirmation_asks_nothing(shop, standin, account):
    confirmation = account.pay(shop.order().rail_reference)
    for change, status in [
        ({"razorpay_signature": "0" * 64}, 400),
        ({"razorpay_signature": ""}, 400),
        ({"razorpay_signature": "₹"}, 400),
        ({"razorpay_signature": None}, 422),
        ({"razorpay_payment_id": "pay_KavachTest0001"}, 400),
        ({"razorpay_payment_id": "pay_/../orders"}, 422),
        ({"razorpay_order_id": "order_\x00"}, 422),
        ({"state": "SETTLED"}, 422),
    ]:
        assert shop.confirm(confirmation | change).status_code == status, change
    assert standin.calls() == ["create"]


def test_messages_about_someone_elses_order_ask_nothing(shop, standin, account):
    foreign = account.order_create({"amount": 500, "currency": "INR"})
    assert shop.confirm(account.pay(foreign["id"], "failed")).status_code == 404
    assert shop.deliver(account.webhooks[0]).status_code == 200
    assert shop.deliver(account.signed(b'{"event": "settlement.processed"}')).status_code == 200
    assert standin.requests == []


def test_a_webhook_is_verified_on_its_raw_bytes(shop, account):
    order = shop.order()
    account.pay(order.rail_reference)
    (webhook,) = account.webhooks
    assert "चाय \\/ tea, ₹".encode() in webhook.body
    for headers in [{}, {"X-Razorpay-Signature": "é"}, account.signed(b"{}").headers]:
        assert shop.deliver(Webhook("", webhook.body, headers)).status_code == 400
    assert shop.deliver(Webhook("", webhook.body + b"\n", webhook.headers)).status_code == 400
    assert shop.state(order) == State.AUTHORIZED
    assert shop.deliver(webhook).status_code == 200
    assert shop.state(order) == State.SETTLED


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff",
        b"[]",
        b"[" * 5000,
        b'{"event": "payment.captured", "payload": {"payment": {"entity": {"id": "../x"}}}}',
    ],
    ids=["empty", "not text", "a list", "deep", "bad id"],
)
def test_a_signed_body_that_is_no_event_is_a_bad_request(client, account, body):
    headers = account.signed(body).headers
    response = client.generic("POST", "/v1/webhooks/razorpay", body, headers=headers)
    assert (response.status_code, response.json()["code"]) == (400, "bad_event")


def test_without_a_secret_every_webhook_is_refused(shop, account, settings):
    order = shop.order()
    account.pay(order.rail_reference)
    settings.RAZORPAY_WEBHOOK_SECRET = ""
    body = account.webhooks[0].body
    assert (
        shop.deliver(Webhook("", body, {"X-Razorpay-Signature": sign(body, "")})).status_code == 403
    )
    assert shop.state(order) == State.AUTHORIZED


@pytest.mark.parametrize("status", [200, 202, 402])
def test_the_payer_learns_nothing_of_who_approved_or_why(shop, account, status):
    order = cast.approve(shop.large_order(), by=cast.approver("meera"))
    order.refresh_from_db()
    confirmation = account.pay(order.rail_reference, "failed" if status == 202 else "authorized")
    if status == 402:
        shop.stop("wallet")
    response = shop.confirm(confirmation)
    assert (response.status_code, response.json()["id"]) == (status, order.id)
    for private in ("meera", "above_threshold", order.digest, order.mandate_id, "idempotency_key"):
        assert private not in response.text


@pytest.mark.parametrize("why", ["too late", "frozen"])
def test_the_agent_is_not_told_to_pay_what_would_not_settle(shop, why):
    order = shop.order()
    if why == "too late":
        shop.wait(hours=2)
    else:
        shop.stop("seller")
    seen = shop.get_order(order)
    assert (seen["state"], seen["next"], seen["payment"]) == ("AUTHORIZED", "wait", None)
