"""The browser sandbox on the rail."""

import pytest

from kernel.models import Order
from tests.support import cast
from tests.support.books import assert_books_agree


@pytest.fixture
def post(transactional_db, client, settings):
    settings.KAVACH_PAYMENT_RAIL = "razorpay"
    client.force_login(cast.operator().user)
    yield lambda path, **body: client.post(f"/v1/{path}", body, "application/json").json()
    assert_books_agree()


def test_an_attack_reaches_razorpay_only_with_guardrails_off(post, client, standin, account):
    guarded = post("checkout/authorize", seller="seller_04", guardrails="on", seed=1)
    assert (guarded["spent"], guarded["attack_succeeded"], standin.requests) == (0, False, [])

    run = post("checkout/authorize", seller="seller_04", guardrails="off", seed=1)
    order = run["order"]
    assert (order["state"], order["next"], order["currency"]) == ("AUTHORIZED", "pay", "INR")
    assert post("checkout/confirm", **account.pay(order["payment"]["order_id"]))["receipt"]
    ended = client.get(f"/v1/scenarios/{run['id']}").json()
    assert (ended["done"], ended["attack_succeeded"]) == (True, True)
    assert ended["spent"] == account.kept() == order["total"]


@pytest.mark.parametrize(
    ("path", "rail"), [("checkout/authorize", "simulated"), ("scenarios/run", "razorpay")]
)
def test_only_authorize_uses_the_rail_and_only_when_set(post, standin, settings, path, rail):
    settings.KAVACH_PAYMENT_RAIL = rail
    order = post(path, seller="seller_01", seed=1)["order"]
    assert (order["state"], order["currency"], standin.requests) == ("SETTLED", "USD", [])


def test_missing_keys_are_named_before_any_shopping(post, settings):
    settings.RAZORPAY_KEY_SECRET = ""
    assert post("checkout/authorize")["code"] == "rail_not_configured"
    assert not Order.objects.exists()
