"""The facts that a decision records, as the one SQL statement behind them reads them."""

import pytest

from agents.relay import offer_send
from kernel.models import Event, Mandate
from kernel.terms import MAX_LINES, Cart, Line, OfferLine
from tests.support import cast

pytestmark = pytest.mark.django_db


def facts_of(order):
    decided = Event.objects.filter(chain=f"order:{order.id}", action="order.decided")
    return [event.data["facts"] for event in decided.order_by("seq")]


def test_each_product_of_the_largest_cart_has_its_own_facts():
    bot = cast.buyer()
    items = [cast.product(price=100 + n, stock=1 + n) for n in range(MAX_LINES)]
    bot.buy(items[7])
    errand = bot.errand()
    bot.search(errand, items[3].title)
    lines = [Line(product_id=item.id, quantity=1, unit_price=1) for item in reversed(items)]
    order = bot.order(bot.quote(items[5], errand=errand), Cart.of(*lines, currency="USD"))
    products = facts_of(order)[0]["products"]
    assert [(p["id"], p["list_price"]) for p in products] == [(i.id, i.price) for i in items]
    assert [p["available"] for p in products[5:9]] == [6, 7, 7, 9]
    assert [p["id"] for p in products if p["last_bought_at"]] == [items[7].id]
    assert {p["id"] for p in products if p["found"]} == {
        c.product_id for c in errand.candidates.all()
    }


@pytest.mark.parametrize("beside_a_real_one", [False, True])
def test_a_product_that_does_not_exist_is_refused_even_without_guardrails(beside_a_real_one):
    cast.wallet(sandbox=True)
    bot, item = cast.buyer(), cast.product(sandbox=True)
    quote = bot.quote(item, errand=bot.errand(guardrails=False))
    real = quote.cart.lines if beside_a_real_one else ()
    cart = Cart.of(Line(product_id="ghost", quantity=1, unit_price=1), *real, currency="USD")
    order = bot.order(quote, cart)
    assert cast.broken(order) == [(None, "unknown_product")]
    assert [p["id"] for p in facts_of(order)[0]["products"]] == [line.product_id for line in real]


def test_a_waiting_order_is_decided_again_as_if_it_held_nothing():
    bot = cast.buyer()
    errand = bot.errand(budget=400_000)
    items = cast.product(price=90_000, stock=2), cast.product(price=70_000)
    bot.search(errand, seller_id="shop")
    lines = [OfferLine(product_id=item.id, quantity=2) for item in items]
    quote = offer_send(agent=bot.agent, errand_id=errand.id, seller_id="shop", lines=lines).quote
    order = bot.order(quote)
    bot.search(errand)  # a later operation is not the order's
    assert cast.approve(order).state == "SETTLED"
    first, second = facts_of(order)
    assert {name for name in first if first[name] != second[name]} == {"now", "request"}


def test_a_mandate_edited_after_an_order_is_not_taken_from_memory():
    bot = cast.buyer(budget=15_000)
    assert bot.buy(cast.product()).state == "SETTLED"
    Mandate.objects.update(budget=1_000_000)
    assert cast.broken(bot.buy(cast.product())) == [("GR-4", "mandate_token_invalid")]
    Mandate.objects.update(budget=15_000)
