"""From an empty console to an export, in a real browser against the real server."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.console.driving import downloaded, follow, open_list, shows, submit

CATALOG = b"Thing,Price,Stock\nFloor lamp,150.00,5\nSofa,1500.00,2\nMystery box,ask us,1\n"


@pytest.fixture
def console(page, server, sign_in):
    sign_in(page, server)
    yield page
    assert page.errors == []  # which would list whatever the content security policy blocked
    assert page.outside_requests == []


def purchase(server, key, query):
    def post(path, **body):
        headers = {"Authorization": f"Bearer {key}", "Idempotency-Key": query}
        return server.http.post(f"/v1{path}", json=body, headers=headers).json()

    mandates = server.http.get("/v1/mandates", headers={"Authorization": f"Bearer {key}"}).json()
    errand = post("/errands", mandate_id=mandates["items"][0]["id"], goal=f"Buy a {query}")["id"]
    product = post(f"/errands/{errand}/search", query=query)["items"][0]
    lines = [{"product_id": product["id"], "quantity": 1}]
    quote = post(f"/errands/{errand}/offers", seller_id="acme", lines=lines)["quote"]
    cart = {name: quote[name] for name in ("lines", "total", "currency")}
    return post("/orders", quote_id=quote["id"], **cart)


def import_catalog(page):
    follow(page, "Import a catalog")
    file = {"name": "acme.csv", "mimeType": "text/csv", "buffer": CATALOG}
    page.set_input_files("[name=file]", file)
    submit(page, "Preview", seller="acme", currency="USD")
    page.get_by_label("Thing").select_option(label="Title")
    shows(page, "2 products to import")
    assert "ask us" in downloaded(page, "Download every skipped row")
    submit(page, "Import")
    shows(page, "2 products imported")


def authorize_an_agent(page):
    open_list(page, "Dashboard")
    follow(page, "Add a wallet")
    submit(page, "Add wallet", id="office", currency="USD")
    submit(page, "Add funds", amount="2,000")
    shows(page, "office now holds 2,000.00 USD.")
    open_list(page, "Dashboard")
    follow(page, "Add an agent")
    submit(page, "Add agent", id="office-bot")
    key = page.inner_text("#secret")
    follow(page, "Grant it a mandate")
    page.select_option("[name=wallet]", "office")
    submit(page, "Grant mandate", budget="2,000")
    shows(page, "office-bot may now spend 2,000.00 USD.")
    return key


def test_a_newcomer_goes_from_an_empty_console_to_an_export(console, server):
    page = console
    import_catalog(page)
    key = authorize_an_agent(page)
    lamp, sofa = purchase(server, key, "lamp"), purchase(server, key, "sofa")
    assert (lamp["state"], sofa["state"]) == ("SETTLED", "AWAITING_APPROVAL")

    follow(page, "office")
    follow(page, "Edit policy")
    submit(page, "Backtest", above_0="100")
    shows(page, f"{lamp['id']} was allowed, now escalated")

    open_list(page, "Dashboard")
    shows(page, "150.00 USD")
    follow(page, "Freeze everything")
    submit(page, "Freeze everything", reason="A key may have leaked")
    shows(page, "Everything is frozen: no order can be paid.")

    open_list(page, "Orders")
    rows = downloaded(page, "Export CSV").splitlines()
    assert [row.split(",")[2] for row in rows] == ["state", "REFUSED", "SETTLED"]
    follow(page, lamp["id"])
    shows(page, "admin granted the mandate")
    assert Axe().run(page, context=".k-page").response["violations"] == []
    assert lamp["id"] in json.dumps(json.loads(downloaded(page, "Export evidence")))
    follow(page, "Replay")
    shows(page, "This order replays")

    page.goto(f"{server.url}/v1/docs")
    expect(page.get_by_text("/v1/orders").first).to_be_visible()
    assert key not in server.web.output
