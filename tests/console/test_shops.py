"""An agent's own find, through every door: MCP, the API, the inbox, the console and commands."""

import csv
import io

import pytest

from approvals.models import Delivery, Topic
from approvals.notify.manage import webhook_set
from approvals.notify.notices import notices_drain
from kavach_site.console.common.display import list_url, url_of
from kernel import clock
from kernel.models import Mandate, Order, RailIncident
from kernel.services.merchants import merchant_get
from marketplace.models import Seller
from tests.console.reading import soup
from tests.support import cast
from tests.support.api import Api
from tests.support.books import assert_books_agree
from tests.support.mcp_host import Host
from tests.support.shops import PAGE, allowed, claim, claim_body, record

pytestmark = pytest.mark.django_db


def words(response):
    assert response.status_code == 200
    return " ".join(soup(response).get_text().split())


def links(response):
    return [each["href"] for each in soup(response).select("a[href]")]


def test_an_mcp_agents_find_is_approved_paid_and_exported(client, browse, kavach, tmp_path):
    cast.address()
    host = Host(client, cast.buyer(merchants=["paperco.example"], ship_to=["hq"]))
    webhook_set(actor=cast.owner(), name="erp", url="http://127.0.0.1:9/", topics=Topic.values)
    body = claim_body("<b>A4</b> paper", shipping=500)
    quote = host.call("request_purchase", errand_id=host.buyer.errand().id, **body)["quote"]
    assert (quote["kind"], quote["total_text"]) == ("claimed", "85.00 USD")
    order = Order.objects.get(pk=host.call("place_order", quote_id=quote["id"])["order_id"])

    card = browse("approver").get(f"/inbox/{order.id}/")
    assert PAGE in links(card)
    for said in ["only the agent’s word", "<b>A4</b> paper", "Approve up to 85.00 USD"]:
        assert said in words(card)
    assert "seller signed" not in words(card)
    cast.approve(order)
    notices_drain()

    operator = browse("operator")
    link = operator.post(url_of(order, "pay"))
    assert (PAGE in links(link), "12 Harbour Street" in words(link)) == (True, True)
    assert "operator took the link" in words(operator.get(list_url(Order, "to_pay")))
    paid = {"amount": "85.01", "reference": "R-7"}
    assert "At most 85.00 USD" in words(operator.post(url_of(order, "record"), paid))
    story = words(operator.post(url_of(order, "record"), paid | {"amount": "82.50"}, follow=True))
    assert "The shop took 82.50 USD" in story
    assert "cannot be read" not in story
    assert host.call("get_order", order_id=order.id)["charged"] == 8_250

    notices_drain()
    events = set(Delivery.objects.values_list("event", flat=True))
    assert {"order.placed", "staff.alert"} <= events
    assert "order.settled" not in events
    exported = b"".join(operator.get(list_url(Order, "export")).streaming_content)
    assert next(csv.DictReader(io.StringIO(exported.decode("utf-8-sig"))))["charged"] == "82.50"
    today = clock.now().date()
    kavach("export", "--from", today, "--to", today, "-o", tmp_path / "close.csv")
    lines = (tmp_path / "close.csv").read_text("utf-8-sig")
    assert [row["gross"] for row in csv.DictReader(io.StringIO(lines))] == ["82.50"]
    assert kavach("audit", "replay", order.id, "--json").json["quote_kind"] == "claimed"
    assert_books_agree()


def test_the_card_warns_of_a_look_alike(browse):
    bot, approver = cast.buyer(any_merchant=True), browse("approver")
    record(allowed(bot))

    def card(host):
        order = bot.order(claim(bot, url=f"https://{host}/"))
        return words(approver.get(f"/inbox/{order.id}/"))

    for host in ["pаperco.example", "paperc0.example", "paperco-pay.test", "paperco.myshopify.com"]:
        assert "It is not paperco.example" in card(host)
    assert "pаperco" not in card("pаperco.example")
    assert "It is not" not in card("inks.example")


def test_the_api_needs_a_mandate_that_allows_the_merchant(kavach):
    api = Api(cast.buyer())
    refused = api.post(f"/errands/{api.errand().json()['id']}/claims", claim_body())
    assert (refused.status_code, refused.json()["code"]) == (403, "merchant_not_allowed")

    grant = ["mandate", "grant", "--agent=bot", "--wallet=main", "--budget=500.00", "--as=owner"]
    granted = kavach(*grant, "--json", "--merchant", "https://www.paperco.example/").json
    assert granted["merchants"] == ["paperco.example"]
    errand = api.errand(mandate_id=granted["id"]).json()["id"]
    claimed = api.post(f"/errands/{errand}/claims", claim_body())
    assert claimed.status_code == 201
    order = cast.approve(Order.objects.get(pk=api.order(claimed.json()).json()["id"]))
    assert api.get(f"/orders/{order.id}").json()["next"] == "wait"

    cast.operator()
    assert PAGE in kavach("order", "pay", order.id, "--as", "operator").out
    released = kavach("order", "release", order.id, "--reason", "Sold out", "--as", "operator")
    assert "Sold out" in released.out
    assert Mandate.objects.get(pk=granted["id"]).held == 0


def test_an_owner_resolves_an_overcharge_and_blocks_the_shop(browse, kavach):
    order, owner = allowed(cast.buyer(any_merchant=True)), browse("owner")
    cast.operator()
    paid = ["order", "record", order.id, "--amount", "90.00", "--as", "operator", "--reference"]
    assert kavach(*paid, "R-1").status == 1
    assert kavach(*paid, "R-1", "--overcharged", "--json").json["charged"] == 8_000
    kavach(*paid, "R-2", "--overcharged")
    notices_drain()

    first, second = RailIncident.objects.all()
    accept = f"/admin/attention/payment/{first.pk}/accept/"
    assert accept in links(owner.get("/admin/attention/"))
    assert browse("operator").post(accept, {"reason": "Duty"}).status_code == 403
    owner.post(accept, {"reason": "Duty"})
    assert [each["id"] for each in kavach("incident", "list", "--json").json] == [second.pk]
    kavach("incident", "resolve", second.pk, "recovered", "--reason", "Back", "--as", "owner")
    story = words(owner.get(url_of(order)))
    assert "10.00 USD of an unallowed charge was written off" in story
    assert "90.00 USD of an unallowed charge came back" in story

    owner.post(
        list_url(Seller, "block_domain"), {"merchant": "www.paperco.example", "reason": "No"}
    )
    assert "Blocked" in words(owner.get(list_url(Seller, kind="merchant")))
    kavach("merchant", "freeze", "paperco.example", "--reason", "Odd", "--as", "operator")
    owner.post(url_of(merchant_get("paperco.example"), "unblock"), {"reason": "Settled"})
    [listed] = kavach("merchant", "list", "--json").json
    assert (listed["blocked"], listed["frozen"]) == (False, True)
    assert_books_agree()
