"""The whole job on a real server: an agent buys, a person approves live, an auditor replays."""

import httpx
import pytest

from tests.support.api import order_body

CATALOG = """\
Handle,Title,Published,Variant Inventory Tracker,Variant Inventory Qty,Variant Price
arc-lamp,Arc Lamp,true,shopify,3,69.99
brass-lamp,Brass Lamp,true,shopify,3,59.99
reed-basket,Reed Basket,true,,0,750.00
"""


@pytest.fixture
def agent(server):
    def as_admin(line):
        return server.kavach(*line.split(), "--as", "admin", "--json").json

    (server.folder / "export.csv").write_text(CATALOG)
    assert as_admin("catalog import export.csv --seller home --currency USD")["imported"] == 3
    as_admin("wallet add ops --currency USD")
    as_admin("wallet fund ops 2000.00")
    headers = {"Authorization": f"Bearer {as_admin('agent add scout')['api_key']}"}
    as_admin("mandate grant --agent scout --wallet ops --budget 2000.00")
    url = f"{server.url}/v1"
    with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
        yield client


def order(agent, title, quantity=1, *, surcharge=0):
    [mandate] = agent.get("/mandates").json()["items"]
    errand = agent.post("/errands", json={"mandate_id": mandate["id"], "goal": title}).json()["id"]
    product = agent.post(f"/errands/{errand}/search", json={"query": title}).json()["items"][0]
    offer = {"seller_id": "home", "lines": [{"product_id": product["id"], "quantity": quantity}]}
    body = order_body(agent.post(f"/errands/{errand}/offers", json=offer).json()["quote"])
    body["lines"][0]["unit_price"] += surcharge
    body["total"] += surcharge * quantity
    return agent.post("/orders", json=body, headers={"Idempotency-Key": title}).json()


@pytest.mark.smoke
def test_one_order_is_paid_one_refused_one_approved_and_all_replay(server, agent, page, sign_in):
    from playwright.sync_api import expect

    paid = order(agent, "Arc Lamp")
    refused = order(agent, "Brass Lamp", surcharge=1_000)
    assert (paid["state"], refused["state"]) == ("SETTLED", "REFUSED")
    assert [violation["rule"] for violation in refused["violations"]] == ["GR-9"]

    sign_in(page, server)
    page.goto(f"{server.url}/inbox/")
    expect(page.locator("#connection")).to_contain_text("Live")
    waiting = order(agent, "Reed Basket", 2)
    assert waiting["state"] == "AWAITING_APPROVAL"
    page.get_by_role("button", name="Approve 1,500.00 USD").click()
    assert agent.get(f"/orders/{waiting['id']}?wait=30").json()["state"] == "SETTLED"
    wallet = server.kavach("wallet", "show", "ops", "--json").json
    assert (wallet["balance"], wallet["held"]) == (200_000 - 6_999 - 150_000, 0)
    assert wallet in server.kavach("wallet", "list", "--json").json

    for each in (paid, refused, waiting):
        page.goto(f"{server.url}/admin/kernel/order/{each['id']}/change/")
        page.get_by_role("link", name="Replay").click()
        expect(page.get_by_text("Pass", exact=True)).to_have_count(4)
    assert (page.errors, page.outside_requests) == ([], [])
