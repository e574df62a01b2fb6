"""Razorpay hears of an order only once it is allowed, and then once."""

from unittest import mock

import pytest

from kernel.errors import KavachError
from kernel.models import Order, State
from kernel.orders.checkout import OrderRequest, order_preview
from kernel.rails.razorpay.rail import RazorpayRail
from tests.support import cast
from tests.support import razorpay_standin as faults

RECEIPT_BEHAVIOURS = ["reject", "duplicate", "same"]


def test_refused_waiting_and_denied_orders_cause_no_call(shop, standin):
    refused = shop.order(overcharge=1)
    waiting, denied = shop.large_order(), shop.large_order()
    shop.answer(denied, approved=False)
    shop.sweep()
    assert [shop.state(each) for each in (refused, waiting, denied)] == [
        State.REFUSED,
        State.AWAITING_APPROVAL,
        State.DENIED,
    ]
    assert standin.requests == []


def test_the_time_to_pay_starts_at_the_approval(shop, standin, account):
    order = shop.large_order()
    shop.wait(hours=5)
    shop.answer(order, approved=True)
    assert standin.calls() == ["create"]
    shop.sweep()
    assert shop.state(order) == State.AUTHORIZED
    assert shop.confirm(account.pay(order.rail_reference)).status_code == 200


def test_a_repeated_request_opens_no_second_order(shop, standin):
    first = shop.post_order()
    assert shop.repeat_last_post().json()["payment"] == first.json()["payment"]
    RazorpayRail().send(first.json()["id"])
    assert standin.calls() == ["create"]


@pytest.mark.parametrize("behaviour", RECEIPT_BEHAVIOURS)
@pytest.mark.parametrize("fault", [faults.REQUEST_LOST, faults.HTML_504])
def test_an_unclear_create_ends_in_one_order(shop, standin, account, behaviour, fault):
    account.repeated_receipt = behaviour
    standin.spoil("create", fault)
    body = shop.post_order().json()
    assert (body["state"], body["next"], body["payment"]) == ("AUTHORIZED", "wait", None)
    assert shop.funds() == (shop.opening, shop.price)
    shop.wait(seconds=30)
    shop.sweep()
    assert [Order.objects.get().rail_reference] == list(account.orders)


def test_a_create_that_times_out_is_found_by_its_receipt(shop, standin, account):
    standin.spoil("create", faults.REPLY_DELAYED)
    with mock.patch("kernel.rails.razorpay.gateway.TIMEOUT_SECONDS", 0.3):
        order = shop.order()
    assert (order.state, order.rail_reference) == (State.AUTHORIZED, "")
    shop.wait(seconds=30)
    shop.sweep()
    assert [Order.objects.get().rail_reference] == list(account.orders)


@pytest.mark.parametrize("behaviour", RECEIPT_BEHAVIOURS)
def test_a_lagging_listing_still_shows_payers_one_order(shop, standin, account, behaviour):
    account.repeated_receipt, account.listing_lags = behaviour, True
    standin.spoil("create", faults.REPLY_LOST)
    order = shop.order()
    shop.sweep()
    assert standin.calls().count("create") == 1
    shop.wait(seconds=30)
    shop.sweep()
    account.listing_lags = False
    shop.sweep()
    assert shop.state(order) == State.AUTHORIZED
    assert shop.events(order).filter(action="rail.order_created").count() == 1
    assert shop.confirm(account.pay(order.rail_reference)).status_code == 200


def test_a_create_that_a_proxy_repeats_is_not_taken_for_a_rejection(shop, standin, account):
    standin.spoil("create", faults.REPEATED)
    assert [shop.order().rail_reference] == list(account.orders)


@pytest.mark.parametrize(
    "step",
    ["kernel.rails.razorpay.rail.ask", "kernel.rails.razorpay.opening._adopt"],
    ids=["before the call", "after the reply"],
)
def test_the_sweep_finishes_what_a_crash_left(shop, account, step):
    with mock.patch(step, side_effect=SystemExit), pytest.raises(SystemExit):
        shop.order()
    shop.sweep()
    assert [Order.objects.get().rail_reference] == list(account.orders)


def test_a_clear_rejection_refuses_the_order_and_says_why(shop, settings):
    settings.RAZORPAY_KEY_SECRET = "mistyped"
    response = shop.post_order()
    assert (response.status_code, response.json()["state"]) == (402, "REFUSED")
    assert "Authentication failed" in response.json()["message"]
    assert shop.funds() == (shop.opening, 0)


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("RAZORPAY_KEY_ID", "", "rail_not_configured"),
        ("RAZORPAY_KEY_SECRET", "\u201cpasted\u201d", "rail_not_configured"),
        ("RAZORPAY_KEY_ID", "rzp_live_KavachStandIn1", "rail_live_key"),
    ],
)
def test_bad_keys_are_named_before_anything_is_held(shop, standin, settings, name, value, code):
    setattr(settings, name, value)
    error = shop.post_order().json()
    assert error["code"] == code
    assert name in error["message"]
    assert (Order.objects.count(), standin.requests) == (0, [])


def test_an_amount_or_currency_the_rail_cannot_take_is_named(shop, standin):
    assert shop.post_order(price=99).json()["code"] == "rail_amount"
    with pytest.raises(KavachError, match="only INR"):
        shop.add_wallet("dollars", "USD")
    assert (Order.objects.count(), standin.requests) == (0, [])


def test_a_crash_in_calling_the_rail_still_answers_with_the_order(shop):
    with mock.patch("kernel.rails.razorpay.rail.ask", side_effect=RuntimeError):
        response = shop.post_order()
    assert (response.status_code, response.json()["next"]) == (202, "wait")
    shop.sweep()
    assert shop.repeat_last_post().json()["next"] == "pay"


def test_a_dry_run_does_not_promise_what_the_rail_cannot_take(shop):
    quote = shop.buyer.quote(cast.product(price=99, currency="INR"))
    with pytest.raises(KavachError, match=r"no less than 1\.00 INR"):
        order_preview(agent=shop.buyer.agent, request=OrderRequest.of_cart(quote.id, quote.cart))
