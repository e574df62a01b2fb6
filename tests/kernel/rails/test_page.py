"""The payment page in a real browser, with Checkout.js replaced at the network layer."""

import pytest
from playwright.sync_api import expect

from kernel.models import State
from tests.support import cast
from tests.support import razorpay_standin as faults
from tests.support.razorpay_checkout import CHECKOUT_URL, replace_checkout


@pytest.fixture
def order(shop, live_server, settings):
    settings.KAVACH_BASE_URL = live_server.url
    item = cast.product("<img src=x> चाय", shop.price, currency="INR")
    return shop.buyer.buy(item)


def open_page(page, shop, order, payer):
    replace_checkout(page, payer)
    return page.goto(shop.get_order(order)["payment"]["url"])


def test_a_payer_pays_on_the_page(page, shop, account, order):
    opened_with = []

    def close_then_pay(options):
        opened_with.append(options)
        return account.pay(options["order_id"]) if len(opened_with) > 1 else None

    shop.wait(minutes=20)
    response = open_page(page, shop, order, close_then_pay)
    assert response.headers["cross-origin-opener-policy"] == "same-origin-allow-popups"
    expect(page.get_by_role("table")).to_contain_text("<img src=x> चाय")
    page.get_by_role("button", name="Pay 150.00 INR").click()
    expect(page.get_by_role("status")).to_contain_text("Checkout was closed")
    page.get_by_role("button").click()
    expect(page.get_by_role("status")).to_contain_text("The order is settled")
    assert shop.state(order) == State.SETTLED
    wanted = {"key": account.key_id, "amount": 15_000, "currency": "INR", "name": "Kavach"}
    assert wanted.items() <= opened_with[0].items()
    assert 35 * 60 < opened_with[0]["timeout"] <= 40 * 60
    assert (page.errors, page.outside_requests) == ([], [CHECKOUT_URL])


def test_an_unconfirmed_payment_is_not_offered_again(page, shop, standin, account, order):
    standin.standing_fault = faults.OUTAGE
    open_page(page, shop, order, lambda options: account.pay(options["order_id"]))
    page.get_by_role("button").click()
    expect(page.get_by_role("status")).to_contain_text("Do not pay again")
    expect(page.get_by_role("button")).to_be_disabled()


@pytest.mark.parametrize("why", ["time to pay is over", "is frozen"])
def test_the_page_does_not_offer_what_would_be_refunded(shop, client, why):
    url = shop.get_order(shop.order())["payment"]["url"]
    if "time" in why:
        shop.wait(hours=2)
    else:
        shop.stop("agent")
    text = client.get(url).text
    assert why in text
    assert "<button" not in text
    assert client.get(url + "x").status_code == 404
