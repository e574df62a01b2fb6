from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from approvals.selectors import decided_orders, waiting_count
from kernel.models import Answer
from kernel.orders.sweep import orders_sweep
from kernel.terms import OfferLine
from marketplace.models import Product
from tests.approvals.doors import (
    JSON,
    TWO_PEOPLE,
    answer_in_inbox,
    card_of,
    page_of,
    signed_in,
    state_of,
    words,
)
from tests.support import cast
from tests.support.api import Api
from tests.support.remote import answered_with, remote_toner

TIERS = """
[[review.tiers]]
above = "1000.00"
[[review.tiers]]
above = "2000.00"
group = "finance"
window = "2h"
"""


def listed(client):
    page = page_of(client.get("/inbox/"))
    return [(card["id"], card["data-standing"]) for card in page.select("#cards .card")]


def test_the_card_answers_the_questions_in_order(order, ana):
    card = " ".join(map(words, card_of(ana, order).select(".terms, .decision")))

    answers = [
        "1,500.00 USD",
        "to shop",
        "First order with this seller",
        "Wicker Bowl",
        "2 × 750.00",
        "Tax and shipping",
        "Agent bot wrote Restock the office",
        "The total is above 1,000.00 USD. GR-12",
        "mandate8,500.00 USD",
        "Answer by",
    ]
    places = [card.index(answer) for answer in answers]
    assert places == sorted(places)


def test_the_card_compares_with_list_the_last_price_and_other_quotes(bot, ana):
    desk = cast.product("Desk", 50_000)
    bot.buy(desk)
    Product.objects.filter(pk=desk.pk).update(price=60_000)
    errand = bot.errand()
    bot.quote(cast.product("Table", 55_000, seller="rival"), 2, errand=errand)
    bot.search(errand, "Desk")
    Product.objects.filter(pk=desk.pk).update(price=66_000)
    order = bot.order(bot.offer(errand, desk, 2, message="Best price, please").quote)

    card = card_of(ana, order)

    assert (
        words(card.select_one(".prices")) == "2 × 660.00 list 600.00 (+10%) last bought at 500.00"
    )
    assert "First order" not in words(card)
    assert words(card.select_one(".rows")) == "rival: 2 × Table1,100.00 USD"
    assert "Best price, please" in words(card.select_one(".talk"))
    assert "Quoted 1,320.00 USD this order" in words(card.select_one(".talk"))


def test_a_small_order_says_that_its_quote_is_not_what_was_offered(bot, ana):
    toner = remote_toner()
    offer = OfferLine(product_id=toner.id, quantity=2, unit_price=2_500)
    heard = answered_with(bot, "accept", offer, [(toner, 24, 2_500)])
    card = card_of(ana, bot.order(heard.quote))
    assert "the offer asked for 2." in words(card.select_one(".reasons"))
    assert "24 × 25.00" in words(card.select_one(".terms"))
    assert "Offered 2 × 25.00" in words(card.select_one(".talk"))


def test_the_card_keeps_the_terms_that_were_asked_about(order, ana):
    Product.objects.update(title="Something else", price=1)

    assert "Wicker Bowl 2 × 750.00 at list price" in words(card_of(ana, order))


def test_checked_and_claimed_traits_are_told_apart(bot, ana):
    traits = {"attributes": {"wood": "oak", "origin": "EU"}, "checked_attributes": ["wood"]}
    card = card_of(ana, bot.buy(cast.product(price=110_000, **traits)))

    assert list(map(words, card.select(".traits .checked bdi"))) == ["wood: oak"]
    assert list(map(words, card.select(".traits .claimed"))) == ["origin: EU"]


def test_what_sellers_agents_and_people_write_stays_text(bot, ana):
    markup = '<img src=x onerror="alert(1)">'
    item = cast.product(f"Lamp {markup}\u202e", 110_000, attributes={markup: markup})
    errand = bot.errand(markup)
    bot.search(errand)
    order = bot.order(bot.offer(errand, item, message=markup).quote)
    cast.deny(order, reason=markup)
    retry = bot.buy(cast.product(price=500))

    for path in ("/inbox/", "/inbox/history/", f"/inbox/{order.id}/", f"/inbox/{retry.id}/"):
        page = page_of(ana.get(path))
        assert not page.select("img")
        assert markup in page.get_text()
        assert "\u202e" not in page.get_text()


def test_the_nearest_deadline_comes_first_and_only_ones_own_are_counted(bot, ana):
    cast.set_policy("main", TIERS)
    small, large = (bot.buy(cast.product(price=price)) for price in (150_000, 250_000))
    finance = signed_in(cast.approver("fay", "finance"))

    assert listed(ana) == [(large.id, "others"), (small.id, "open")]
    assert listed(finance) == [(large.id, "open"), (small.id, "open")]
    reply = ana.get("/inbox/")
    assert page_of(reply).title.string == "(1) Inbox · Kavach"
    assert waiting_count(reply.wsgi_request) == 1
    assert answer_in_inbox(ana, large).status_code == 403


def test_other_groups_requests_never_crowd_out_ones_own(bot, ana, monkeypatch):
    monkeypatch.setattr("approvals.board.PAGE", 2)
    cast.set_policy("main", TIERS)
    others = [bot.buy(cast.product(price=250_000)) for _ in range(2)]
    own = bot.buy(cast.product(price=150_000, seller="another"))

    assert listed(ana) == [(others[0].id, "others"), (own.id, "open")]
    assert not page_of(ana.get("/inbox/")).select_one("#more").has_attr("hidden")


def test_a_barred_grantor_may_deny_but_not_approve(order):
    cast.set_policy("main", "[review]\ngrantor_may_approve = false")
    cast.owner().user.groups.add(*cast.approver("ana").user.groups.all())
    grantor = signed_in(cast.owner())

    assert listed(grantor) == [(order.id, "barred")]
    assert answer_in_inbox(grantor, order).status_code == 403
    assert answer_in_inbox(grantor, order, "deny", reason="My mistake").status_code == 200


def test_too_few_eligible_people_is_said_at_once(order, ana):
    assert "Too few" not in words(card_of(ana, order))

    cast.set_policy("main", TWO_PEOPLE)

    assert "it takes 2 from the approver group, which has 1" in words(card_of(ana, order))


def test_a_link_opens_the_card_after_sign_in_and_never_approves(order, ana):
    link = f"/inbox/{order.id}/"

    assert Client().get(link).url == f"/admin/login/?next={link}"
    assert ana.get(link, {"answer": "approve", "digest": order.digest}).status_code == 200
    assert state_of(order) == "AWAITING_APPROVAL"


def test_being_a_superuser_or_holding_an_agents_key_opens_nothing(bot, order):
    root = cast.person("root", "owner", "operator", "auditor")
    User.objects.filter(username="root").update(is_superuser=True)

    for client, status in ((signed_in(root), 403), (Client(headers=bot.headers), 401)):
        for path in ("/inbox/", "/inbox/history/", f"/inbox/{order.id}/"):
            assert client.get(path, headers=JSON).status_code == status
        assert answer_in_inbox(client, order).status_code == status
    assert "for approvers" in words(page_of(signed_in(root).get("/inbox/")))
    assert not Answer.objects.exists()


def test_a_plain_form_denies_with_a_reason_that_the_agent_receives(bot, order):
    ana = signed_in(cast.approver("ana"), enforce_csrf_checks=True)
    form = page_of(ana.get("/inbox/")).select_one(".card")
    fields = {each["name"]: each["value"] for each in form.select("input")}
    denial = {"answer": "deny", "reason": "बहुत महँगा"}

    assert ana.post(form["action"], denial | {"digest": order.digest}).status_code == 403
    assert "Denied by ana" in words(page_of(ana.post(form["action"], fields | denial, follow=True)))
    answers = Api(bot).get(f"/orders/{order.id}").json()["approval"]["answers"]
    assert [(each["by"], each["reason"]) for each in answers] == [("ana", "बहुत महँगा")]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"answer": "deny", "reason": " "}, "Say why"),
        ({"answer": "deny", "reason": "x" * 2001}, "over 2000 characters"),
        ({"answer": "deny", "reason": "a\0b"}, "NUL"),
        ({"answer": "maybe"}, "Approve or Deny"),
        ({"answer": "approve"}, "digest"),
    ],
)
def test_a_bad_answer_names_its_fault_and_changes_nothing(order, ana, form, cause):
    reply = ana.post(f"/inbox/{order.id}/", form)

    assert reply.status_code == 422
    assert cause in words(page_of(reply).select_one("main [role=alert]"))
    assert not Answer.objects.exists()


def test_orders_that_nobody_was_asked_about_have_no_card(bot, ana):
    paid = bot.buy(cast.product(price=500))

    for path in (f"/inbox/{paid.id}/", "/inbox/nothing/", "/inbox/history/?after=%00"):
        assert ana.get(path).status_code == 404


def test_the_history_pages_through_every_ending(calendar, bot, ana, monkeypatch):
    monkeypatch.setattr("approvals.views.HISTORY_PAGE", 2)
    paid, denied, _ = (bot.buy(cast.product(price=110_000)) for _ in range(3))
    bot.buy(cast.product(price=500))
    cast.approve(paid)
    cast.deny(denied)
    calendar.shift(timedelta(days=3))
    orders_sweep()

    first = page_of(ana.get("/inbox/history/"))
    second = page_of(ana.get(f"/inbox/history/{first.find('a', string='Older requests')['href']}"))

    assert list(map(words, first.select(".decided .tag"))) == ["Expired", "Denied"]
    assert list(map(words, second.select(".decided .tag"))) == ["Charged"]
    assert "Older requests" not in words(second)


def test_past_orders_add_no_queries_and_are_read_by_index(bot, order, ana):
    def queries():
        for _ in range(3):
            cast.approve(bot.buy(cast.product(price=110_000)))
        with CaptureQueriesContext(connection) as captured:
            ana.get("/inbox/")
        return len(captured)

    assert queries() == queries()
    if connection.vendor == "sqlite":  # PostgreSQL rightly scans a table this small
        assert "order_asked" in decided_orders()[:6].explain()


def test_someone_who_only_approves_is_offered_only_what_opens(ana):
    links = {link["href"] for link in page_of(ana.get("/inbox/")).select("nav a, footer a")}
    assert {"/admin/password_change/", "/admin/token/"} <= links
    assert [url for url in links if ana.get(url).status_code != 200] == []
