import asyncio
import queue
from concurrent.futures import ThreadPoolExecutor

import httpx
import httpx2
import pyotp
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support import cast
from tests.support.processes import PATIENCE

SETUP = """
from django.test import Client
from tests.support import cast

cast.buyer().buy(cast.product("Sofa", 150_000))
earlier = Client()
earlier.force_login(cast.approver("ann").user)
print(earlier.session.session_key)
"""


def open_socket(site, session):
    headers = {"Cookie": f"sessionid={session}"}
    address = f"ws://127.0.0.1:{site.port}/ws/inbox/"
    with connect(address, origin=site.url, additional_headers=headers, proxy=None):
        pass


def session_of(page):
    return next(each["value"] for each in page.context.cookies() if each["name"] == "sessionid")


def test_one_approver_must_set_up_codes_and_another_comes_through_the_provider(
    install, issuer, new_page
):
    site = install(
        KAVACH_OIDC_ISSUER=issuer,
        KAVACH_OIDC_CLIENT_ID="kavach",
        KAVACH_OIDC_CLIENT_SECRET="secret",
        KAVACH_OIDC_GROUPS="Finance=approver",
    )
    from_before = site.python(SETUP).out.strip()
    site.env["KAVACH_REQUIRE_MFA"] = "on"
    site.start()

    page = new_page()
    page.goto(f"{site.url}/inbox/")
    page.fill("[name=username]", "ann")
    page.fill("[name=password]", cast.PASSWORD)
    page.press("[name=password]", "Enter")
    key = page.locator("#key").inner_text().replace(" ", "")
    for session in (from_before, session_of(page)):
        for door in ("/inbox/", "/admin/token/", "/demo/pay", "/v1/sellers"):
            reply = site.http.get(door, headers={"Cookie": f"sessionid={session}"})
            assert reply.status_code in (302, 401), door
        with pytest.raises(InvalidStatus):
            open_socket(site, session)
    page.fill("[name=code]", pyotp.TOTP(key).now())
    page.press("[name=code]", "Enter")
    page.get_by_role("link", name="Done").click()
    expect(page.locator("main")).to_contain_text("Sofa")
    open_socket(site, session_of(page))
    assert page.errors == []

    claims = {"preferred_username": "priya", "groups": ["Finance"]}
    httpx.put(f"{issuer}/users/00u17", json=claims, trust_env=False)
    page = new_page()
    page.goto(f"{site.url}/inbox/")
    page.get_by_role("link", name="Log in with your company account").click()
    page.get_by_placeholder("sub").fill("00u17")
    page.get_by_role("button", name="Authorize").click()
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        page.get_by_role("button", name="Approve").click()
    (order,) = site.kavach("order", "list", "--json").json
    assert (order["state"], order["approval"]["answers"][0]["by"]) == ("SETTLED", "priya")


ASSIGNED = """
from kernel.services.connections import agent_assign
from tests.support import cast

print(cast.buyer().quote(cast.product("Lamp", 4_000)).id)
agent_assign(actor=cast.owner(), agent_id="bot", user=cast.person("priya").user)
"""


def test_the_official_mcp_client_connects_by_its_own_oauth_flow_and_buys(install, page):
    site = install()
    quote_id = site.python(ASSIGNED).out.strip()
    site.start()
    to_open = queue.Queue()

    async def open_url(url):
        to_open.put(url)

    async def shop():
        auth = BrowserAuth(
            "Office chat",
            open_url=open_url,
            http_client_factory=lambda: httpx2.AsyncClient(trust_env=False, timeout=PATIENCE),
        ).for_server(f"{site.url}/mcp")
        async with (
            asyncio.timeout(PATIENCE),
            httpx2.AsyncClient(auth=auth, timeout=PATIENCE, trust_env=False) as http,
            Client(streamable_http_client(f"{site.url}/mcp", http_client=http)) as mcp,
        ):
            return await mcp.call_tool("place_order", {"quote_id": quote_id})

    with ThreadPoolExecutor() as thread:
        shopping = thread.submit(asyncio.run, shop())
        shopping.add_done_callback(to_open.put)
        url = to_open.get()
        assert not shopping.done(), shopping.result()
        page.goto(url)
        page.fill("[name=username]", "priya")
        page.fill("[name=password]", cast.PASSWORD)
        page.press("[name=password]", "Enter")
        expect(page.locator("#main")).to_contain_text("Office chat")
        page.get_by_role("button", name="Connect", exact=True).click()
        assert shopping.result().structured_content["state"] == "SETTLED"

    page.goto(f"{site.url}/admin/")
    page.get_by_role("button", name="Disconnect").click()
    expect(page.locator("#main")).not_to_contain_text("Office chat")
