import json
from datetime import timedelta

import pytest

from kernel import clock
from kernel.models import Errand, Hold, LedgerEntry, Order
from kernel.services.mandates import mandate_revoke
from tests.support import cast
from tests.support.api import Api, order_body

pytestmark = pytest.mark.django_db


@pytest.fixture
def api():
    return Api(cast.buyer())


@pytest.fixture
def quote(api):
    return api.quote(cast.product("Floor Lamp", 6_999))


@pytest.fixture
def large_quote(api):
    cast.approver()
    return api.quote(cast.product("Wicker Bowl", 75_000), 2)


def payments():
    return LedgerEntry.objects.filter(kind="payment").count()


def test_an_allowed_order_is_201_with_a_receipt(api, quote):
    reply = api.order(quote)
    order = reply.json()
    assert (reply.status_code, order["state"], order["final"]) == (201, "SETTLED", True)
    assert order["summary"] == "Charged 69.99 USD to wallet main for an order from shop."
    assert order["receipt"]
    assert (order["next"], order["approval"], order["violations"]) == (None, None, [])
    assert api.get(f"/mandates/{api.buyer.mandate.id}").json()["spent"] == 6_999


def test_a_refused_order_is_402_with_the_error_fields_and_leaves_its_quote_usable(api, quote):
    lines = [{**quote["lines"][0], "unit_price": 9_999}]
    reply = api.order(quote, lines=lines, total=9_999)
    order = reply.json()
    assert (reply.status_code, order["state"], order["receipt"]) == (402, "REFUSED", None)
    assert (order["type"], order["code"]) == ("order_refused", "cart_differs_from_quote")
    [violation] = order["violations"]
    assert (violation["rule"], violation["observed"], violation["allowed"]) == ("GR-9", 9999, 6999)
    assert api.order(quote).status_code == 201


def test_a_large_order_is_202_and_a_retry_follows_it_to_its_end(api, large_quote):
    order = api.order(large_quote, key="k").json()
    assert (order["state"], order["next"], order["receipt"]) == ("AWAITING_APPROVAL", "wait", None)
    assert [reason["rule"] for reason in order["approval"]["reasons"]] == ["GR-12"]
    assert api.order(large_quote, key="k").status_code == 202
    cast.deny(Order.objects.get(), reason="We have bowls")
    reply = api.order(large_quote, key="k")
    assert (reply.status_code, reply.json()["next"]) == (402, "stop")
    assert reply.json()["approval"]["answers"][0]["reason"] == "We have bowls"


def test_an_order_says_at_once_when_too_few_people_are_eligible(api):
    order = api.order(api.quote(cast.product(price=150_000))).json()
    assert order["approval"]["eligible"] == 0
    assert "Too few people are eligible" in order["summary"]


def test_a_missing_key_is_400(api, quote):
    reply = api.post("/orders", order_body(quote))
    assert (reply.status_code, reply.json()["param"]) == (400, "Idempotency-Key")
    assert not Order.objects.exists()


def test_a_repeated_key_gives_the_same_order_however_the_json_is_laid_out(api, quote):
    first = api.order(quote, key="k")
    again = api.post("/orders", json.dumps(order_body(quote), indent=3, sort_keys=True), key="k")
    assert (again.status_code, again.json()) == (201, first.json())
    assert (first.get("Idempotent-Replayed"), again["Idempotent-Replayed"]) == (None, "true")
    assert payments() == 1


@pytest.mark.parametrize("change", [{"total": 1}, {"quote_id": "quo_unknown"}])
def test_a_key_reused_with_another_body_is_422(api, quote, change):
    api.order(quote, key="k")
    reply = api.order(quote, key="k", **change)
    assert (reply.status_code, reply.json()["code"]) == (422, "idempotency_key_reused")
    assert Order.objects.count() == 1


def test_two_agents_may_use_the_same_key(api, quote):
    other = Api(cast.buyer("other"))
    mine, theirs = api.order(quote, key="k"), other.order(other.quote(cast.product()), key="k")
    assert (mine.status_code, theirs.status_code, payments()) == (201, 201, 2)


def test_a_used_quote_under_a_new_key_is_refused(api, quote):
    api.order(quote)
    reply = api.order(quote)
    assert (reply.status_code, reply.json()["code"]) == (402, "quote_already_used")
    assert (reply.json()["next"], payments()) == ("stop", 1)


@pytest.mark.parametrize("extra", [{"guardrails": "off"}, {"approved_by": "owner"}])
def test_an_order_cannot_vouch_for_itself(api, large_quote, extra):
    reply = api.order(large_quote, **extra)
    assert (reply.status_code, reply.json()["param"]) == (422, *extra)
    assert not Order.objects.exists()


def test_another_currency_is_refused(api, quote):
    order = api.order(quote, currency="JPY").json()
    assert {each["rule"] for each in order["violations"]} == {"GR-6", "GR-9"}
    assert payments() == 0


def test_a_dry_run_needs_no_key_holds_nothing_and_counts_as_an_operation(api, large_quote):
    before = Errand.objects.get().operations
    reply = api.post("/orders", order_body(large_quote, dry_run=True))
    order = reply.json()
    assert (reply.status_code, order["id"], order["approval"]["needed"]) == (200, None, 1)
    assert "would wait" in order["summary"]
    assert (Order.objects.count(), Hold.objects.count()) == (0, 0)
    assert Errand.objects.get().operations == before + 1


def test_a_dry_run_does_not_use_up_its_key(api, quote):
    assert api.order(quote, key="k", dry_run=True).status_code == 200
    assert api.order(quote, key="k").status_code == 201


def test_only_a_waiting_order_can_be_cancelled(api, large_quote):
    path = f"/orders/{api.order(large_quote).json()['id']}/cancel"
    assert api.post(path).json()["state"] == "CANCELLED"
    assert Hold.objects.get().status == "released"
    assert api.post(path).status_code == 409


def test_reading_an_overdue_order_expires_it(api, large_quote, time_machine):
    order = api.order(large_quote).json()
    time_machine.move_to(clock.now() + timedelta(hours=49))
    assert api.get(f"/orders/{order['id']}", wait=30).json()["state"] == "EXPIRED"


def test_a_wait_that_runs_out_gives_the_order_as_it_stands(api, large_quote):
    order = api.order(large_quote).json()
    assert api.get(f"/orders/{order['id']}", wait=0.01).json() == order


def test_an_order_refused_while_waiting_still_says_what_was_asked(api, large_quote):
    asked = api.order(large_quote).json()
    mandate_revoke(actor=cast.owner(), mandate_id=api.buyer.mandate.id)
    order = api.get(f"/orders/{asked['id']}").json()
    assert [each["code"] for each in order["violations"]] == ["mandate_revoked"]
    assert order["approval"]["reasons"] == asked["approval"]["reasons"]


def test_orders_are_listed_newest_first_in_pages_and_found_by_key(api, quote, monkeypatch):
    monkeypatch.setattr("kavach_site.api.paging.PAGE_SIZE", 2)
    ids = [api.order(quote, key=f"try-{n}").json()["id"] for n in range(3)]
    first = api.get("/orders").json()
    rest = api.get("/orders", cursor=first["next"]).json()
    assert [each["id"] for each in first["items"] + rest["items"]] == ids[::-1]
    assert rest["next"] is None
    assert [o["id"] for o in api.get("/orders", idempotency_key="try-1").json()["items"]] == ids[
        1:2
    ]


def test_another_agents_objects_do_not_exist(api, large_quote):
    order = api.order(large_quote).json()
    other, errand = Api(cast.buyer("other")), f"/errands/{order['errand_id']}"
    offer = {"seller_id": "shop", "lines": order["lines"]}
    replies = [
        other.get(f"/mandates/{order['mandate_id']}"),
        other.errand(mandate_id=order["mandate_id"]),
        other.post(f"{errand}/search", {"query": ""}),
        other.get(f"{errand}/products/{order['lines'][0]['product_id']}/reviews"),
        other.post(f"{errand}/offers", offer),
        other.post(f"/quotes/{order['quote_id']}/bill"),
        other.order(large_quote),
        other.order(large_quote, dry_run=True),
        other.get(f"/orders/{order['id']}"),
        other.post(f"/orders/{order['id']}/cancel"),
    ]
    assert [reply.status_code for reply in replies] == [404] * len(replies)
    assert other.get("/orders").json()["items"] == []
