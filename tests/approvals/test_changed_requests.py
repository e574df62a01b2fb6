"""A card stays true when the terms, the people or the person at the keyboard change."""

from approvals.live.poller import Poller
from kernel.models import Answer
from kernel.orders.refunds import order_refund
from kernel.services.people import user_update
from kernel.services.sellers import seller_update
from tests.approvals.doors import JSON, TWO_PEOPLE, answer_in_inbox, card_of, state_of, words
from tests.support import cast


def test_a_page_that_names_one_person_never_answers_as_another(order, ana, ben):
    named = card_of(ana, order).select_one("[name=viewer]")["value"]

    reply = answer_in_inbox(ben, order, viewer=named)

    assert (reply.status_code, reply.json()["viewer"]) == (409, "ben")
    assert "ben has signed in since" in reply.json()["problem"]
    assert not Answer.objects.exists()
    assert answer_in_inbox(ana, order, viewer=named).status_code == 200


def test_an_approval_of_earlier_terms_is_not_counted_and_can_be_given_again(bot, ana, ben):
    cast.set_policy("main", TWO_PEOPLE)
    bowl = cast.product(price=150_000)
    order = bot.buy(bowl)
    answer_in_inbox(ana, order)
    poller = Poller()

    bot.buy(bowl)

    card = card_of(ana, order)
    assert card["data-standing"] == "open"
    assert "approval by ana no longer counts" in words(card.select_one(".answer"))
    assert "no longer counts" in words(card.select_one(".record"))
    assert (
        "Approved by" not in ana.get(f"/inbox/{order.id}/", headers=JSON).json()["cards"][0]["news"]
    )
    assert poller.look().drawings[order.id].card.order.digest != order.digest

    order.refresh_from_db()
    answer_in_inbox(ana, order)
    assert "no longer counts" not in words(card_of(ana, order).select_one(".answer"))
    answer_in_inbox(ben, order)
    assert "Approved by ana and ben. Charged in full." in words(card_of(ana, order))


def test_someone_who_left_the_group_is_not_named_as_an_approver(order, ana):
    cast.set_policy("main", f'{TWO_PEOPLE}\ngroup = "finance"')
    leaver, *others = (cast.approver(name, "finance") for name in ("fay", "gil", "hal"))
    cast.approve(order, leaver)
    user_update(actor=cast.owner(), user=leaver.user, groups=["approver"])

    assert "approval by fay no longer counts" in words(card_of(ana, order))
    for each in others:
        cast.approve(order, each)

    assert state_of(order) == "SETTLED"
    assert "Approved by gil and hal. Charged in full." in words(card_of(ana, order))


def test_the_card_says_why_this_tier_and_that_the_payee_is_new(bot, ana):
    tiers = '[[review.tiers]]\n[[review.tiers]]\nabove = "2000.00"\ngroup = "finance"'
    cast.set_policy("main", f"[review]\nnew_sellers = true\n{tiers}")
    cast.approve(bot.buy(cast.product(price=150_000)))
    seller_update(actor=cast.owner(), seller_id="shop", payee="someone else")

    reasons = words(card_of(ana, bot.buy(cast.product(price=150_000))).select_one(".reasons"))

    assert "payee has changed" in reasons
    assert "It needs 1 person in the finance group, given 1,500.00 USD in other orders" in reasons


def test_a_payment_that_nobody_was_asked_about_is_news_of_what_is_left(bot, order):
    poller = Poller()
    bot.buy(cast.product(price=500, seller="kiosk"))

    assert poller.look()
    assert set(poller.board.left.values()) == {"8,495.00 USD"}


def test_a_refund_reaches_the_recently_decided(order):
    cast.approve(order)
    poller = Poller()
    order_refund(actor=cast.operator(), order_id=order.id, reason="Cracked", amount=5_000)

    assert "Charged, then 50.00 USD was refunded" in poller.look().recent
