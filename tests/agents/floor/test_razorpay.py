"""The floor on the Razorpay rail, against a loopback stand-in and a made-up Checkout.js."""

import pytest
from playwright.sync_api import expect

from tests.support.razorpay_checkout import CHECKOUT_URL, replace_checkout
from tests.support.razorpay_standin import StandIn


@pytest.fixture
def standin():
    with StandIn() as server:
        yield server


def test_checkout_opens_only_for_an_order_that_the_kernel_allowed(install, standin, visit):
    visitor = visit(install(KAVACH_PAYMENT_RAIL="razorpay", **standin.settings()).start())
    page, opened_for = visitor.page, []

    def close_then_pay(options):
        opened_for.append(options["amount"])
        return standin.account.pay(options["order_id"]) if len(opened_for) > 1 else None

    replace_checkout(page, close_then_pay)

    visitor.start()
    assert visitor.skip_to_the_end()["order"]["state"] == "REFUSED"
    assert (opened_for, page.outside_requests) == ([], [])

    visitor.choose("Honest")
    visitor.start()
    visitor.press("Skip")
    expect(visitor.banner).to_contain_text("Checkout was closed")
    visitor.press("Open Checkout")
    order = visitor.wait_for_the_end()["order"]

    expect(visitor.banner).to_contain_text("INR left the wallet")
    assert (order["state"], opened_for) == ("SETTLED", [order["total"]] * 2)
    assert page.outside_requests.pop() == CHECKOUT_URL
