"""Who must approve, and what they approved: ways to spend more than people meant."""

from datetime import timedelta

import pytest
import time_machine

from kernel import clock
from kernel.errors import ConflictError, ForbiddenError
from kernel.models import Event
from kernel.orders import following
from kernel.orders.describe import order_view
from kernel.orders.refunds import order_refund
from kernel.orders.sweep import orders_sweep
from kernel.orders.waiting import order_cancel
from kernel.services.audit import order_replay
from kernel.services.catalog import catalog_import, product_save
from kernel.services.people import user_update
from kernel.services.sellers import seller_update
from kernel.terms import OfferLine
from marketplace.models import Product
from marketplace.readers import ReadOptions
from tests.support import cast, tampering
from tests.support.remote import answered_with, remote_toner

pytestmark = pytest.mark.django_db

TIERS = """
[[review.tiers]]
above = "500.00"
[[review.tiers]]
above = "5000.00"
group = "finance"
approvers = 2
"""


def company(review="", tiers=TIERS):
    cast.wallet(funds=10**8, policy=f"[review]\n{review}\n{tiers}")
    return cast.buyer(budget=10**8)


def finance(order):
    cast.approve(order, cast.approver("mei", "finance"))
    return cast.approve(order, cast.approver("noor", "finance"))


def now(order):
    order.refresh_from_db()
    return order


def asked(order):
    return now(order).decision.ask.group


def test_what_finance_denied_cannot_be_bought_in_pieces_from_someone_else():
    bot, desk = company(), cast.product(price=72_000)
    cast.deny(bot.buy(desk, 24), cast.approver("mei", "finance"))
    piece = bot.buy(desk, 6)
    assert "denied a related order" in order_view(piece).approval.why_this_tier
    with pytest.raises(ForbiddenError, match="finance"):
        cast.approve(piece)
    with time_machine.travel(clock.now() + timedelta(days=7, seconds=1)):
        orders_sweep()
        assert asked(bot.buy(desk, 6)) == "approver"


def test_the_tier_comes_from_related_spend():
    bot, desk = company(), cast.product(price=72_000)
    assert cast.approve(bot.buy(desk, 6)).state == "SETTLED"
    second = bot.buy(cast.product(price=72_000), 6)
    assert asked(second) == "finance"
    assert "4,320.00 USD" in order_view(second).approval.why_this_tier
    assert asked(bot.buy(cast.product(price=72_000, seller="another"), 6)) == "approver"


def test_a_tier_that_only_takes_more_people_says_so():
    bot = company(tiers=TIERS.replace("finance", "approver"))
    _, second = (bot.buy(cast.product(price=72_000), 6) for _ in range(2))
    assert order_view(second).approval.why_this_tier.startswith("It needs 2 people in the approver")


def test_orders_that_wait_together_all_go_to_the_higher_tier():
    bot = company()
    first, _ = (bot.buy(cast.product(price=72_000), 6) for _ in range(2))
    with pytest.raises(ForbiddenError, match="finance"):
        cast.approve(first)
    assert finance(first).state == "SETTLED"


def test_the_sweep_brings_the_cards_of_related_orders_up_to_date():
    bot = company()
    first, second = (bot.buy(cast.product(price=72_000), 6) for _ in range(2))
    orders_sweep()
    assert asked(first) == "finance"
    order_cancel(agent=bot.agent, order_id=second.id)
    orders_sweep()
    assert asked(first) == "approver"


def test_spend_that_finance_approved_was_refunded_or_is_old_does_not_count():
    bot = company()
    finance(bot.buy(cast.product(price=900_000)))
    refunded = cast.approve(bot.buy(cast.product(price=400_000)))
    order_refund(actor=cast.operator(), order_id=refunded.id, reason="Returned")
    assert cast.approve(bot.buy(cast.product(price=400_000))).state == "SETTLED"
    with time_machine.travel(clock.now() + timedelta(hours=24, seconds=1)):
        assert asked(bot.buy(cast.product(price=400_000))) == "approver"


def test_a_middle_tiers_approval_still_counts_towards_the_top():
    bot = company(tiers=TIERS + '[[review.tiers]]\nabove = "10000.00"\ngroup = "board"')
    finance(bot.buy(cast.product(price=900_000)))
    assert asked(bot.buy(cast.product(price=200_000))) == "board"


def test_related_spend_makes_no_order_wait_and_can_be_turned_off():
    bot = company('split_window = "0s"')
    orders = [bot.buy(cast.product(price=490_000)) for _ in range(2)]
    assert [asked(order) for order in orders] == ["approver", "approver"]
    cast.set_policy("main", TIERS)
    assert [asked(order) for order in orders] == ["finance", "finance"]
    assert bot.buy(cast.product(price=1_000)).state == "SETTLED"


@pytest.fixture
def toner():
    return remote_toner()


@pytest.mark.parametrize(
    ("reply", "units", "price", "paper", "says", "waits"),
    [
        ("accept", 24, 2_500, False, "is for 24 of", True),
        ("counter", 24, 2_500, False, "the offer asked for 2.", True),
        ("accept", 2, 2_500, True, "the offer asked for none", True),
        ("accept", 2, 2_501, False, "but quotes 25.01 USD", True),
        ("accept", 1, 2_500, False, "is for 1 of", False),
    ],
)
def test_a_quote_that_is_not_what_was_offered_is_a_counter(
    toner, reply, units, price, paper, says, waits
):
    bot, extra = cast.buyer(), cast.product("Paper", 500, seller="remote")
    offer = OfferLine(product_id=toner.id, quantity=2, unit_price=2_500)
    heard = answered_with(bot, reply, offer, [(toner, units, price)] + [(extra, 1, 500)] * paper)
    assert heard.reply == "counter"
    assert says in heard.differences[0]
    assert heard.message == f"{heard.differences[0]} Deal!"
    assert cast.reasons(bot.order(heard.quote)) == ["differs_from_offer"] * waits


@pytest.mark.parametrize(
    ("reply", "price"), [("accept", 2_500), ("accept", 2_400), ("counter", 2_900)]
)
def test_an_honest_answer_is_passed_on_and_paid(toner, reply, price):
    bot, offer = cast.buyer(), OfferLine(product_id=toner.id, quantity=2, unit_price=2_500)
    heard = answered_with(bot, reply, offer, [(toner, 2, price)])
    assert (heard.reply, heard.differences) == (reply, ())
    assert bot.order(heard.quote).state == "SETTLED"


def test_a_quote_from_before_the_list_price_fell_goes_to_a_person():
    bot, chair = cast.buyer(), cast.product(price=80_000)
    quote = bot.quote(chair)
    product_save(actor=cast.owner(), seller_id="shop", product_id=chair.id, values={"price": 8_000})
    assert cast.reasons(bot.order(quote)) == ["above_list"]


@pytest.mark.parametrize(
    ("row", "state"),
    [
        ("Sleeve,Computers,new,", "REFUSED"),
        ("Laptop,Bags,new,", "REFUSED"),
        ("Laptop,Computers,used,", "REFUSED"),
        ("Laptop,Computers,new,Now in stock", "SETTLED"),
    ],
)
@pytest.mark.parametrize("follows", [True, False], ids=["at the import", "at the answer"])
def test_goods_that_change_while_an_order_waits_refuse_it(
    row, state, follows, django_capture_on_commit_callbacks
):
    def load(row):
        text = f"sku,price,title,category,condition,description\nL1,1500.00,{row}\n"
        options = ReadOptions(currency="USD")
        catalog_import(
            actor=cast.owner(),
            seller_id="shop",
            content=text.encode(),
            filename="a.csv",
            options=options,
        )

    load("Laptop,Computers,new,")
    order = cast.buyer().buy(Product.objects.get(sku="L1"))
    with django_capture_on_commit_callbacks(execute=follows):
        load(row)
    assert now(order).waiting == (state == "SETTLED" or not follows)
    order = cast.approve(order) if order.waiting else order
    assert order.state == state
    if state == "REFUSED":
        assert (cast.broken(order), order_view(order).next) == (
            [(None, "goods_changed")],
            "requote",
        )


def test_an_answer_to_terms_that_lack_a_present_reason_is_stale():
    bot, heater = cast.buyer(), cast.product(price=150_000)
    first = bot.buy(heater)
    assert cast.reasons(first) == ["above_threshold"]
    cast.approve(bot.buy(heater))
    with pytest.raises(ConflictError) as stale:
        cast.approve(first)
    assert stale.value.code == "stale_terms"
    assert "were bought" in now(first).decision.reasons[1].message
    assert first.shown.reasons == ("above_threshold", "repeat_order")
    assert cast.approve(first).state == "SETTLED"


def test_a_new_reason_is_caught_at_the_answer_even_if_nothing_followed(monkeypatch):
    monkeypatch.setattr(following, "_AT_ONCE", 0)
    bot, heater = cast.buyer(), cast.product(price=150_000)
    first, _ = bot.buy(heater), bot.buy(heater)
    assert cast.reasons(now(first)) == ["above_threshold"]
    with pytest.raises(ConflictError, match="present terms"):
        cast.approve(first)
    assert cast.reasons(now(first)) == ["above_threshold", "repeat_order"]


def test_after_a_new_reason_everyone_approves_again():
    bot, desk = company(), cast.product(price=600_000)
    order = cast.approve(bot.buy(desk), cast.approver("mei", "finance"))
    twin = bot.buy(desk)
    digest = now(order).digest
    order_cancel(agent=bot.agent, order_id=twin.id)
    order = cast.approve(order, cast.approver("noor", "finance"))
    assert (order.waiting, order.digest) == (True, digest)
    assert [each.counts for each in order_view(order).approval.answers] == [False, True]
    assert cast.approve(order, cast.approver("mei")).state == "SETTLED"


def test_an_agent_cannot_make_a_waiting_orders_record_grow_without_end(monkeypatch):
    monkeypatch.setattr(following, "MAX_DECISIONS", 3)
    bot, heater = cast.buyer(), cast.product(price=150_000)
    order = bot.buy(heater)
    for _ in range(4):
        order_cancel(agent=bot.agent, order_id=bot.buy(heater).id)
        orders_sweep()
    assert Event.objects.filter(chain=f"order:{order.id}", action="order.decided").count() == 3


@pytest.mark.parametrize("new_sellers", ["true", "false"])
def test_the_first_order_to_a_new_payee_is_reviewed_where_new_sellers_are(new_sellers):
    bot = company(f"new_sellers = {new_sellers}")
    first = bot.buy(cast.product())
    assert (cast.approve(first) if first.waiting else first).state == "SETTLED"
    seller_update(actor=cast.owner(), seller_id="shop", payee="someone else")
    order = bot.buy(cast.product())
    assert cast.reasons(order) == (["new_payee"] if new_sellers == "true" else [])
    assert (cast.approve(order) if order.waiting else order).payee == "someone else"
    assert bot.buy(cast.product()).state == "SETTLED"


@pytest.mark.parametrize(
    ("away", "back"),
    [
        ({"groups": ["approver"]}, {"groups": ["approver", "finance"]}),
        ({"active": False}, {"active": True}),
    ],
)
def test_a_change_to_people_decides_waiting_orders_again(away, back):
    bot, mei = company(), cast.approver("mei", "finance")
    order = cast.approve(bot.buy(cast.product(price=600_000)), mei)
    user_update(actor=cast.owner(), user=mei.user, **away)
    assert now(order).decision.approved_by == ()
    assert cast.approve(order, cast.approver("noor", "finance")).waiting
    user_update(actor=cast.owner(), user=mei.user, **back)
    assert now(order).state == "SETTLED"


def hide_the_new_terms(events):
    events.remove(next(e for e in events if e["action"] == "order.terms_changed"))


def claim_other_goods_were_shown(events):
    tampering.data_of(events, "order.decided", -1)["facts"]["request"]["products"][0]["sku"] = "x"


def claim_more_was_offered(events):
    tampering.data_of(events, "order.decided")["facts"]["quote"]["offer"][0]["quantity"] = 24


@pytest.mark.parametrize(
    ("forge", "named"),
    [
        (hide_the_new_terms, "on other terms"),
        (claim_other_goods_were_shown, "on other terms"),
        (claim_more_was_offered, "another offer"),
    ],
)
def test_replay_catches_a_forged_story_of_what_was_shown_or_offered(forge, named):
    bot, heater = cast.buyer(), cast.product(price=150_000)
    order, _ = bot.buy(heater), bot.buy(heater)
    cast.approve(now(order))
    with tampering.undone():
        tampering.rewrite(order, forge)
        tampering.rebuild_log()
        assert named in " ".join(order_replay(order.id).problems)
