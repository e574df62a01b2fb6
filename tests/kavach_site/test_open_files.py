"""One agent's long polls against a real server that may open 1,024 files."""

import asyncio
import resource
from collections import Counter

import httpx
import pytest

SETUP = """
import json
from tests.support import cast
from tests.support.api import Api
from django.test.utils import setup_test_environment

setup_test_environment()
api = Api(cast.buyer())
order = api.order(api.quote(cast.product(price=150_000))).json()
print(json.dumps([order["id"], api.buyer.headers, cast.buyer("other").headers]))
"""


@pytest.mark.asyncio
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux has prlimit.")
async def test_520_long_polls_leave_room_for_everyone_else(install, pytestconfig):
    server = install(PYTHONPATH=pytestconfig.rootpath).start()
    order_id, greedy, other = server.python(SETUP).json
    resource.prlimit(server.web.child.pid, resource.RLIMIT_NOFILE, (1024, 1024))
    call = {"name": "get_order", "arguments": {"order_id": order_id, "wait": 30}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}

    async with httpx.AsyncClient(
        base_url=server.url,
        headers={**greedy, "Accept": "application/json, text/event-stream"},
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
        timeout=60,
        trust_env=False,
    ) as http:
        requests = [http.get(f"/v1/orders/{order_id}?wait=30") for _ in range(260)]
        requests += [http.post("/mcp", json=message) for _ in range(260)]
        polls = list(map(asyncio.create_task, requests))
        replies = asyncio.as_completed(polls)
        assert {(await next(replies)).status_code for _ in range(420)} == {429}
        assert (await http.get("/v1/mandates", headers=other)).status_code == 200
        await http.post(f"/v1/orders/{order_id}/cancel")
        statuses = Counter([(await reply).status_code for reply in replies])
    assert statuses == {200: 100}
