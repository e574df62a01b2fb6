"""The checkout is read again before an operator gets its link."""

import pytest

from agents.shops import link_hand_over
from kernel.errors import KavachError
from kernel.models import State, Wallet
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.shops import observed, record
from tests.support.ucp_shop import PAPER, PENS

pytestmark = pytest.mark.django_db


@pytest.fixture
def order(shop, bot):
    return observed(bot)


def hand_over(order, actor=None):
    return link_hand_over(actor=actor or cast.operator(), order_id=order.id)


def refusal(order, actor=None):
    with pytest.raises(KavachError) as caught:
        hand_over(order, actor)
    order.refresh_from_db()
    return caught.value


def checkout(shop):
    return list(shop.checkouts.values())[-1]


def on_reading(change):
    def arrange(shop):
        shop.edit = lambda call, reply: change(reply) if call == "get_checkout" else None

    return arrange


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda shop: shop.set_price(PAPER, 4_001), "now asks 93.02 USD"),
        (lambda shop: shop.shipping.update(standard=501), "now asks 93.01 USD"),
        (lambda shop: checkout(shop)["line_items"][0].update(quantity=1), "no longer holds"),
        (lambda shop: checkout(shop)["line_items"][0].update(item={"id": PENS}), "no longer holds"),
        (lambda shop: shop.products[0].update(title="A5 paper"), "no longer holds"),
        (on_reading(lambda reply: reply.update(currency="GBP")), "no longer holds"),
    ],
)
def test_a_higher_total_or_other_goods_ends_the_approval(shop, order, change, says):
    change(shop)
    fault = refusal(order)
    assert (fault.code, order.state) == ("checkout_changed", State.REFUSED)
    assert says in fault.message
    assert Wallet.objects.get().held == 0
    visits = len(shop.visits)
    assert (refusal(order).code, len(shop.visits)) == ("not_payable", visits)
    assert_books_agree()


def test_a_lower_total_is_handed_over_and_settles_for_what_was_paid(shop, order):
    shop.set_price(PAPER, 3_000)
    assert hand_over(order) == order.quote.url
    assert record(order, 7_100).charged == 7_100
    assert_books_agree()


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda shop: setattr(shop, "intercept", lambda web: web.reply({}, 503)), "HTTP 503"),
        (lambda shop: checkout(shop).update(status="completed"), "paid already"),
        (on_reading(lambda reply: reply.update(id="other")), "another checkout"),
        (on_reading(lambda reply: reply["totals"][-1].update(amount=1)), "do not add up"),
        (on_reading(lambda reply: reply.update(continue_url="https://a.example/")), "shop's own"),
        (
            lambda shop: checkout(shop)["fulfillment"]["methods"][0]["destinations"][0].update(
                address_country="FR"
            ),
            "another address",
        ),
    ],
)
def test_a_checkout_that_cannot_be_confirmed_gives_no_link_and_ends_nothing(
    shop, order, change, says
):
    change(shop)
    fault = refusal(order)
    assert (fault.code, order.state) == ("checkout_unread", State.AUTHORIZED)
    assert says in fault.message


def test_a_lapsed_checkout_is_built_anew_once_and_held_to_the_same_approval(shop, order):
    checkout(shop)["status"] = "canceled"
    fresh = hand_over(order)
    assert hand_over(order) == fresh != order.quote.url
    assert shop.calls().count("create_checkout") == 2

    checkout(shop)["status"] = "canceled"
    shop.set_price(PAPER, 5_000)
    assert refusal(order).code == "checkout_changed"
    assert_books_agree()


def test_a_forgotten_checkout_is_not_built_anew_once_somebody_could_have_paid_it(shop, order):
    shop.checkouts.clear()
    hand_over(order)
    shop.checkouts.clear()
    assert (refusal(order).code, shop.checkouts) == ("checkout_unread", {})


def test_the_console_and_the_command_both_read_it_again(shop, order, client, kavach):
    client.force_login(cast.operator().user)
    page = f"/admin/kernel/order/{order.id}/pay/"
    assert f"the shop’s own text: <code>{order.quote.url}" in client.post(page).text
    assert kavach("order", "pay", order.id, "--as", "operator", "--json").json == {
        "url": order.quote.url
    }
    assert shop.calls().count("get_checkout") == 2
    for each in (
        f"/admin/kernel/order/{order.id}/change/",
        f"/admin/kernel/errand/{order.errand_id}/change/",
    ):
        assert "paperco.example" in client.get(each).text

    shop.set_price(PAPER, 5_000)
    refused = client.post(page, follow=True).text
    assert ("now asks 115.00 USD" in refused, "Open the shop" in refused) == (True, False)


def test_only_an_operator_has_the_shop_asked(shop, order):
    visits = len(shop.visits)
    assert (refusal(order, cast.auditor()).status, len(shop.visits)) == (403, visits)
