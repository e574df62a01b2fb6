"""The inbox and its history with many orders: finding one, reaching all, and what a page costs."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kernel.orders.refunds import order_refund
from tests.approvals.doors import JSON, TWO_PEOPLE, card_of, page_of, words
from tests.support import cast


def found(client, **query):
    return [card["id"] for card in client.get("/inbox/", query, headers=JSON).json()["cards"]]


def in_history(client, **query):
    links = page_of(client.get("/inbox/history/", query)).select(".decided li a")
    return [link["href"].split("/")[2] for link in links]


def test_search_finds_what_a_card_says(bot, ana):
    bowl = bot.buy(cast.product("Wicker Bowl (50%)", 150_000), errand=bot.errand("Café refit"))
    desk = cast.buyer("scout").buy(cast.product("Oak Desk", 120_050, seller="joinery"))

    for text in ("wicker", "BOWL  shop", "(50%)", "CAFÉ", "$1,500", "1500.00 usd", bowl.id):
        assert found(ana, q=text) == [bowl.id], text
    for text in ("Scout", "joinery", "1,200.50"):
        assert found(ana, q=text) == [desk.id], text
    for text in ("oak bowl", ".*", "\\", "1,200.505", "9" * 200):
        assert found(ana, q=text) == [], text
    assert found(ana, q=" ") == found(ana, money="live") == [bowl.id, desk.id]
    assert "No waiting order matches" in words(page_of(ana.get("/inbox/", {"money": "sandbox"})))


def test_the_filter_follows_where_the_reader_stands(bot, ana):
    tiers = TWO_PEOPLE + '\n[[review.tiers]]\nabove = "2000.00"\ngroup = "finance"'
    cast.set_policy("main", tiers)
    mine, approved, theirs = (
        bot.buy(cast.product(price=price, seller=f"shop{price}"))
        for price in (110_000, 120_000, 250_000)
    )
    cast.approve(approved, cast.approver("ana"))

    for whose, order in (("open", mine), ("answered", approved), ("others", theirs)):
        assert found(ana, whose=whose) == [order.id]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("q=%00", "Search: Null"),
        ("limit=0", "Limit"),
        ("whose=his", "Whose"),
        ("q=" + "a" * 201, "200"),
    ],
)
def test_a_bad_search_names_its_fault(ana, query, cause):
    reply = ana.get(f"/inbox/?{query}", headers=JSON)

    assert reply.status_code == 422
    assert cause in reply.json()["problem"]


def test_every_waiting_order_can_be_reached(bot, ana, monkeypatch):
    for module in ("board", "views"):
        monkeypatch.setattr(f"approvals.{module}.PAGE", 2)
    orders = [bot.buy(cast.product("Crate", 110_000, seller=f"s{n}")) for n in range(3)]

    first = page_of(ana.get("/inbox/", {"q": "crate"}))
    second = page_of(ana.get(f"/inbox/{first.select_one('#more:not([hidden]) a')['href']}"))

    assert len(first.select("#cards .card")) == 2
    assert [card["id"] for card in second.select("#cards .card")] == [each.id for each in orders]
    assert second.select_one("#search")["value"] == "crate"
    assert second.select_one("#more").has_attr("hidden")


def test_the_history_is_searched_and_filtered_across_its_pages(bot, ana, monkeypatch):
    paid, denied, refunded = (bot.buy(cast.product(t, 110_000)) for t in ("Urn", "Mat", "Urn lid"))
    cast.approve(paid)
    cast.approve(refunded)
    cast.deny(denied, cast.approver("ben"), "We lease one")
    order_refund(actor=cast.operator(), order_id=refunded.id, reason="Cracked")

    assert in_history(ana, q="Ben lease") == in_history(ana, outcome="Denied") == [denied.id]
    assert in_history(ana, outcome="Charged or paid") == [paid.id]
    assert in_history(ana, outcome="Refunded", q="urn") == [refunded.id]
    row = words(page_of(ana.get("/inbox/history/", {"outcome": "Refunded"})).select_one(".decided"))
    assert "Charged, then refunded in full" in row
    assert "Charged in full" not in row

    monkeypatch.setattr("approvals.views.HISTORY_PAGE", 1)
    older = page_of(ana.get("/inbox/history/", {"q": "urn"})).find("a", string="Older requests")
    assert older["href"] == f"?q=urn&after={refunded.id}"


def test_more_cards_take_no_more_queries_and_keep_their_own_precedents(ana):
    cast.wallet("large", 10**8)
    bot = cast.buyer("bulk", "large", 10**8)

    def wait_after_a_denial(number):
        item = cast.product(price=110_000 + number, seller=f"seller{number}")
        cast.deny(bot.buy(item), reason=f"Reason {number}")
        return bot.buy(item)

    def queries(path):
        with CaptureQueriesContext(connection) as captured:
            ana.get(path)
        return len(captured)

    orders = [wait_after_a_denial(0)]
    with_one = queries("/inbox/"), queries("/inbox/history/")
    orders += map(wait_after_a_denial, range(1, 6))

    assert (queries("/inbox/"), queries("/inbox/history/")) == with_one
    assert max(with_one) <= 21
    listed = page_of(ana.get("/inbox/")).select("#cards .why")
    assert [words(why) for why in listed] == [
        words(card_of(ana, order).select_one(".why")) for order in orders
    ]
    assert all(f"Reason {number}" in words(why) for number, why in enumerate(listed))
