"""Arguments in the forms that real hosts send."""

import json

import pytest

from kernel.models import Errand, Exchange, Order
from tests.support import cast
from tests.support.mcp_host import Host
from tests.support.shops import claim_body

pytestmark = pytest.mark.django_db


@pytest.fixture
def host(client):
    return Host(client, cast.buyer(any_merchant=True))


def start(host, fails=False, **arguments):
    valid = {"mandate_id": host.buyer.mandate.id, "goal": "Lamps"}
    return host.call("start_errand", fails, **valid | arguments)


def offer(host, lines, fails=False):
    """`lines` is JSON text, with ID in place of the product's id, or a function of that id."""
    item, errand = cast.product(), host.buyer.errand()
    lines = lines(item.id) if callable(lines) else lines.replace("ID", json.dumps(item.id))
    host.buyer.search(errand)
    return host.call(
        "make_offer", fails, errand_id=errand.id, seller_id="shop", lines=lines, message=None
    )


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ({"budget": "15000"}, {"budget": 15_000}),
        ({"budget": 15_000.0}, {"budget": 15_000}),
        ({"budget": "", "categories": "", "require": ""}, {}),
        ({"budget": None, "categories": None, "require": None}, {}),
        ({"budget": "null", "categories": "null", "require": "null"}, {}),
        ({"categories": '["lamps", "desks"]'}, {"categories": ("lamps", "desks")}),
        ({"categories": "desk lamps"}, {"categories": ("desk lamps",)}),
        (
            {"require": '{"usb": true, "size": 15.60}'},
            {"require": {"usb": "True", "size": "15.60"}},
        ),
        ({"require": {"ram": 16.0, "size": 15.6}}, {"require": {"ram": "16", "size": "15.6"}}),
    ],
)
def test_an_errand_takes_what_has_one_meaning(host, sent, meant):
    start(host, **sent)
    errand = Errand.objects.get()
    got = {"budget": errand.budget, **errand.constraints.model_dump()}
    assert {name: value for name, value in got.items() if value} == meant


@pytest.mark.parametrize(
    ("lines", "unit_price"),
    [
        ('[{"product_id": ID, "quantity": 5}]', None),
        ('[{"product_id": ID, "quantity": 5.0, "unit_price": 4900.0}]', 4_900),
        ('{"product_id": ID, "quantity": "5", "unit_price": null}', None),
        (lambda id: [{"product_id": id, "quantity": "5.0", "unit_price": "4900"}], 4_900),
        (lambda id: [{"product_id": id, "quantity": 5.0, "unit_price": ""}], None),
        (lambda id: [json.dumps({"product_id": id, "quantity": 5})], None),
    ],
)
def test_an_offer_takes_what_has_one_meaning(host, lines, unit_price):
    offer(host, lines)
    (line,) = Exchange.objects.get().offer.lines
    assert (line.quantity, line.unit_price) == (5, unit_price)


@pytest.mark.parametrize("price", ["49.00", "49.0", "49,00", "$49", "4,900", "1e3", 49.5, True])
def test_a_price_in_major_units_is_never_taken(host, price):
    refusals = [
        start(host, fails=True, budget=price),
        offer(host, lambda id: [{"product_id": id, "quantity": 1, "unit_price": price}], True),
        offer(host, '[{"product_id": ID, "quantity": 1, "unit_price": 49.00}]', True),
    ]
    assert [each["param"] for each in refusals] == ["budget", *["lines.0.unit_price"] * 2]
    assert all("49.00 USD is 4900" in each["message"] for each in refusals)
    assert not Exchange.objects.exists()


@pytest.mark.parametrize(
    "sent",
    [
        {"categories": "lamps, desks"},
        {"categories": '["lamps"'},
        {"categories": "[" * 5_000},
        {"categories": '["\\ud800"]'},
        {"require": "usb=true"},
        {"goal": ""},
        {"goal": None},
        {"colour": None},
    ],
)
def test_what_is_unclear_or_missing_is_still_refused(host, sent):
    assert start(host, fails=True, **sent)["param"].startswith(next(iter(sent))[:7])
    assert not Errand.objects.exists()


def test_every_optional_argument_may_be_null_or_empty(host):
    item, errand = cast.product(), host.buyer.errand()
    quote = host.buyer.quote(item, errand=errand)
    required = {
        "mandate_id": host.buyer.mandate.id,
        "goal": "Lamps",
        "errand_id": errand.id,
        "product_id": item.id,
        "seller_id": "shop",
        "lines": [{"product_id": item.id, "quantity": 1}],
        "quote_id": quote.id,
        "budget": 5_000,
        "reason": "More lamps",
        "order_id": host.buyer.order(quote).id,
    }
    about = {name: required[name] for name in ("mandate_id", "budget", "reason")}
    required["request_id"] = host.call("request_budget", **about)["request_id"]
    for tool in host.post("tools/list").json()["result"]["tools"]:
        schema = tool["inputSchema"]
        known = required | claim_body() if tool["name"] == "request_purchase" else required
        given = {name: known[name] for name in schema.get("required", ())}
        for unset in (None, "") if schema["properties"].keys() - given else ():
            host.call(tool["name"], **dict.fromkeys(schema["properties"], unset) | given)


def test_a_claim_and_a_request_for_budget_take_what_has_one_meaning(host):
    def claim(fails=False, **more):
        lines = '[{"title": "Paper", "quantity": "2", "unit_price": 4000.0, "url": ""}]'
        body = claim_body() | {"lines": lines, "tax": "0", "shipping": 500.0, "total": "8500"}
        return host.call("request_purchase", fails, errand_id=host.buyer.errand().id, **body | more)

    def ask(budget, fails=False):
        about = {"mandate_id": host.buyer.mandate.id, "reason": "More lamps"}
        return host.call("request_budget", fails, budget=budget, **about)

    assert claim()["quote"]["total_text"] == "85.00 USD"
    assert ask("5000") == ask(5_000.0)
    refusals = [claim(True, shipping="5.00"), claim(True, total="85.00"), ask("50.00", True)]
    assert [each["param"] for each in refusals] == ["shipping", "total", "budget"]


def test_numbers_and_booleans_may_be_text(host):
    item, _ = cast.product("Lamp 2024"), cast.product()
    assert [len(host.search(limit=limit)["products"]) for limit in ("1", 1.0)] == [1, 1]
    assert host.search(query=2024)["products"][0]["product_id"] == item.id

    quote_id = host.buyer.quote(item).id
    host.call("place_order", quote_id=quote_id, dry_run="true")
    host.call("place_order", fails=True, quote_id=quote_id, dry_run="maybe")
    assert not Order.objects.exists()
    assert host.call("place_order", quote_id=quote_id, dry_run="False")["state"] == "SETTLED"


@pytest.mark.parametrize("sent", [{"budget": "15000"}, {"budget": 150.0}, {"categories": '["a"]'}])
def test_rest_stays_strict(host, sent):
    body = {"mandate_id": host.buyer.mandate.id, "goal": "Lamps", **sent}
    reply = host.client.post("/v1/errands", body, "application/json", headers=host.buyer.headers)
    assert reply.status_code == 422
