"""Each way in, against `kavach serve` and the example seller as processes of their own."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from joserfc import jwt
from joserfc.jwk import KeySet, OKPKey
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from kavach_client import Kavach
from tests.support.model_servers import ClaudeServer, Say, UseTool
from tests.support.processes import PATIENCE, Process, eventually, free_port

ROOT = Path(__file__).resolve().parents[2]
SELLER = [sys.executable, ROOT / "examples" / "seller.py"]

# Each agent has a wallet of its own, so that no purchase repeats another's.
SETUP = """
import json
from django.core.management import call_command
from kernel.access import SHELL
from kernel.services.people import user_issue_token
from kernel.services.sellers import seller_add
from tests.support import cast

seller_add(actor=cast.owner(), seller_id="acme", endpoint={endpoint!r}, public_key={public_key!r})
cast.product("Lamp", 4_000, seller="acme")
cast.product("Desk", 150_000)
shop = cast.product("Piano", 900_000).seller
approver = cast.approver().user
names = "mcp python curl script claude jose runner orders".split()
keys = {{name: cast.buyer(name, name, per_order=500_000).api_key for name in names}}
keys["approver"] = user_issue_token(actor=SHELL, user=approver)
keys["shop"] = shop.account.public_key
call_command("seller", "export", "acme", "-o", "kit.json")
print(json.dumps(keys))
"""


@pytest.fixture(scope="module")
def site(install):
    site, port = install(), free_port()
    public_key = subprocess.check_output([*SELLER, "key", "seller.pem"], cwd=site.folder, text=True)
    setup = SETUP.format(endpoint=f"http://127.0.0.1:{port}/", public_key=public_key.strip())
    site.keys = json.loads(site.python(setup).out.splitlines()[-1])
    serve = [*SELLER, "serve", "seller.pem", "kit.json", "--port", str(port)]
    site.seller = Process(serve, log=site.folder / "seller.log", ready="is selling")
    site.processes.append(site.seller)
    return site.start()


def approve(site, order_id):
    headers = {"Authorization": f"Bearer {site.keys['approver']}"}
    waiting = site.http.get("/v1/approvals", headers=headers).json()["items"]
    (digest,) = (order["approval"]["digest"] for order in waiting if order["id"] == order_id)
    answer = {"approved": True, "digest": digest}
    site.http.post(
        f"/v1/approvals/{order_id}/answer", json=answer, headers=headers
    ).raise_for_status()


def example(site, agent, name, *arguments, **env):
    env |= {"KAVACH_URL": site.url, "KAVACH_API_KEY": site.keys[agent]}
    return Process(
        [sys.executable, ROOT / "client" / "examples" / name, *arguments],
        log=site.folder / f"{agent}.log",
        ready="",
        env={**site.env, "PYTHONPATH": str(ROOT / "client"), **env},
    )


def finish(process):
    assert process.child.wait(PATIENCE) == 0, process.output
    return process.output


def test_the_official_mcp_client_buys(site):
    async def buy(mcp, query):
        async def call(name, **arguments):
            return (await mcp.call_tool(name, arguments)).structured_content

        (mandate,) = (await call("list_mandates"))["mandates"]
        errand_id = (await call("start_errand", mandate_id=mandate["id"], goal=query))["errand_id"]
        (item,) = (await call("search_products", errand_id=errand_id, query=query))["products"]
        lines = [{"product_id": item["product_id"], "quantity": 1}]
        heard = await call(
            "make_offer", errand_id=errand_id, seller_id=item["seller_id"], lines=lines
        )
        twins = (mcp.call_tool("place_order", {"quote_id": heard["quote"]["id"]}) for _ in range(2))
        first, second = await asyncio.gather(*twins)
        assert first.is_error or first.structured_content == second.structured_content
        return first.is_error, first.structured_content

    async def shop():
        headers = {"Authorization": f"Bearer {site.keys['mcp']}"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=PATIENCE, trust_env=False) as http,
            Client(streamable_http_client(f"{site.url}/mcp", http_client=http)) as mcp,
        ):
            assert len((await mcp.list_tools()).tools) == 12
            results = [await buy(mcp, query) for query in ("lamp", "piano", "desk")]
            order_id = results[-1][1]["order_id"]
            answered, _ = await asyncio.gather(
                mcp.call_tool("get_order", {"order_id": order_id, "wait": 30}),
                asyncio.to_thread(approve, site, order_id),
            )
        states = [(failed, order["state"]) for failed, order in results]
        assert states == [(False, "SETTLED"), (True, "REFUSED"), (False, "AWAITING_APPROVAL")]
        assert answered.structured_content["state"] == "SETTLED"

    with ThreadPoolExecutor() as thread:  # a browser test may have left a loop on this one
        thread.submit(asyncio.run, shop()).result()


def python_buy(api, query):
    errand = api.start_errand(api.mandates()[0].id, query)
    quote = api.quote(errand.id, api.search(errand.id, query)[0])
    return quote, api.order(quote, cart=api.bill(quote), idempotency_key=query)


def test_the_python_client_buys(site):
    asked_before = site.seller.output.count("POST")
    with Kavach(site.url, site.keys["python"]) as api:
        lamp, piano, desk = (python_buy(api, query)[1] for query in ("lamp", "piano", "desk"))
        assert (lamp.paid, lamp.seller_id) == (True, "acme")
        assert site.seller.output.count("POST") == asked_before + 2
        assert (piano.state, piano.violations[0].rule, piano.next) == ("REFUSED", "GR-6", "stop")
        assert desk.next == "wait"
        approve(site, desk.id)
        assert api.verify_receipt(api.wait(desk.id)).total == 150_000
        assert api.mandates()[0].spent == 154_000


def test_the_example_seller_takes_a_purchase_order_and_accepts_it(site):
    site.kavach("seller", "update", "acme", "--order-messages", "--as", "owner")
    with Kavach(site.url, site.keys["orders"]) as api:
        order = python_buy(api, "lamp")[1]
        eventually(lambda: api.get_order(order.id).fulfilment.state == "accepted")
    site.kavach("seller", "update", "acme", "--no-order-messages", "--as", "owner")
    assert site.seller.output.count(order.purchase_order) == 1


def test_the_python_client_starts_a_run(site):
    with Kavach(site.url, site.keys["runner"]) as api:
        run = api.start_run(api.mandates()[0].id, "A lamp", idempotency_key="lamp")
        run = api.wait_for_run(run.id, timeout=PATIENCE)
    assert (run.exit, run.order.seller_id, run.order.paid) == ("ordered", "acme", True)


def test_curl_buys(site):
    def curl(path, body=None, key=""):
        command = ["curl", "-sS", "-w", "\n%{http_code}", "-H", f"Idempotency-Key: {key}"]
        command += ["-H", f"Authorization: Bearer {site.keys['curl']}", f"{site.url}/v1/{path}"]
        command += ["-d", json.dumps(body)] if body else []
        reply, status = subprocess.check_output(command, text=True).rsplit("\n", 1)
        return int(status), json.loads(reply)

    def buy(query):
        (mandate,) = curl("mandates")[1]["items"]
        errand = curl("errands", {"mandate_id": mandate["id"], "goal": query})[1]["id"]
        (item,) = curl(f"errands/{errand}/search", {"query": query})[1]["items"]
        offer = {
            "seller_id": item["seller_id"],
            "lines": [{"product_id": item["id"], "quantity": 1}],
        }
        quote = curl(f"errands/{errand}/offers", offer)[1]["quote"]
        cart = {name: quote[name] for name in ("lines", "total", "currency")}
        return curl("orders", {"quote_id": quote["id"], **cart}, key=query)

    (allowed, _), (refused, _), (waiting, desk) = map(buy, ("lamp", "piano", "desk"))
    assert (allowed, refused, waiting) == (201, 402, 202)
    approve(site, desk["id"])
    assert curl(f"orders/{desk['id']}?wait=30")[1]["state"] == "SETTLED"


@pytest.mark.filterwarnings("ignore:EdDSA is deprecated")
def test_an_independent_jose_library_verifies_the_tokens(site):
    with Kavach(site.url, site.keys["jose"]) as api:
        quote, order = python_buy(api, "desk")
        approve(site, order.id)
        order, mandate = api.wait(order.id), api.mandates()[0]
        keys = KeySet.import_key_set(api.public_keys())
    seller = {"kty": "OKP", "crv": "Ed25519", "x": site.keys["shop"]}

    assert jwt.decode(mandate.token, keys, ["EdDSA"]).claims["budget"] == mandate.budget
    assert jwt.decode(order.receipt, keys, ["EdDSA"]).claims["order"] == order.id
    assert jwt.decode(quote.token, OKPKey.import_key(seller), ["EdDSA"]).claims["total"] == 150_000


def test_the_plain_script_survives_being_killed_while_it_waits(site):
    script = example(site, "script", "buy.py", "desk", "ticket-4711")
    script.ready = "is held until"
    script.start().kill()
    script.launch()
    with Kavach(site.url, site.keys["script"]) as api:
        approve(site, api.find_order("ticket-4711").id)
        assert "is genuine" in finish(script)
        assert [order.state for order in api.orders()] == ["SETTLED"]


def test_claude_pauses_for_an_approval_and_resumes(site):
    def last_result(request):
        return json.loads(request.body["messages"][-1]["content"][0]["content"])

    def ask_price(request):
        (item,) = last_result(request)
        return UseTool("quote", {"seller_id": "shop", "product_id": item["id"], "quantity": 1})

    with ClaudeServer() as claude, Kavach(site.url, site.keys["claude"]) as api:
        claude.script(
            UseTool("search", {"query": "desk"}),
            ask_price,
            lambda request: UseTool("order", {"quote_id": last_result(request)["quote"]["id"]}),
            lambda request: Say(last_result(request)["summary"]),
        )
        agent = example(site, "claude", "claude_agent.py", "A desk", "job.json", **claude.env)
        paused = finish(agent.launch())
        (order,) = api.orders()
        assert (f"Paused on {order.id}" in paused, len(claude.requests)) == (True, 3)

        approve(site, order.id)
        assert "Charged " in finish(agent.launch())
        assert [each.state for each in api.orders()] == ["SETTLED"]
