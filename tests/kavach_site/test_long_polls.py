"""Long polls through the ASGI application, in this process."""

import asyncio
import threading

import httpx
import pytest
from channels.db import database_sync_to_async

from kavach_site.serving import waiting
from kavach_site.serving.http import ThreadedHandler
from kernel.models import Order
from kernel.services.agents import agent_rotate_key
from tests.support import cast
from tests.support.api import Api

pytestmark = [pytest.mark.asyncio, pytest.mark.django_db(transaction=True)]


class Poller:
    """An agent with an order that waits for a person."""

    def __init__(self, handler, agent_id):
        api = Api(cast.buyer(agent_id))
        order = api.order(api.quote(cast.product(price=150_000))).json()
        self.order = Order.objects.get(pk=order["id"])
        self.headers = {"Accept": "application/json, text/event-stream", **api.buyer.headers}
        transport = httpx.ASGITransport(handler)
        self.http = httpx.AsyncClient(
            transport=transport, base_url="http://localhost", headers=self.headers
        )

    def rest(self, wait=30):
        return asyncio.create_task(self.http.get(f"/v1/orders/{self.order.id}?wait={wait}"))

    def mcp(self):
        call = {"name": "get_order", "arguments": {"order_id": self.order.id, "wait": 30}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        return asyncio.create_task(self.http.post("/mcp", json=body))


@pytest.fixture
def handler(settings):
    settings.KAVACH_HTTP_THREADS = 1
    return ThreadedHandler()


@pytest.fixture
def bot(handler):
    return Poller(handler, "bot")


@pytest.fixture
def other(handler):
    return Poller(handler, "other")


async def until_waiting(handler, count):
    async with asyncio.timeout(25):
        while handler._waiting_room._waits.total() != count:
            await asyncio.sleep(0.01)


async def test_waits_hold_no_thread_and_each_key_has_its_share(handler, bot, other, monkeypatch):
    threads = threading.active_count()
    polls = [bot.rest() for _ in range(waiting.MAX_WAITS_OF_A_KEY - 1)] + [bot.mcp()]
    await until_waiting(handler, len(polls))
    assert threading.active_count() - threads < 10

    for refused in (await bot.rest(), await bot.mcp()):
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert refused.json()["code"] == "too_many_waits"
    assert (await bot.rest(wait=0)).json()["state"] == "AWAITING_APPROVAL"
    assert (await other.rest(wait=0.5)).json()["state"] == "AWAITING_APPROVAL"
    monkeypatch.setattr(waiting, "MAX_WAITS", len(polls))
    assert (await other.rest(wait=5)).status_code == 503

    await database_sync_to_async(cast.approve)(bot.order)
    *over_rest, over_mcp = await asyncio.gather(*polls)
    assert {reply.json()["state"] for reply in over_rest} == {"SETTLED"}
    assert over_mcp.json()["result"]["structuredContent"]["state"] == "SETTLED"
    await until_waiting(handler, 0)


async def test_a_wait_counts_as_one_request(bot, settings):
    settings.KAVACH_RATE_LIMIT = 2
    assert [(await bot.rest(wait=0.3)).status_code for _ in range(3)] == [200, 200, 429]


async def test_a_key_that_is_replaced_during_a_wait_learns_nothing(handler, bot):
    poll = bot.rest()
    await until_waiting(handler, 1)
    await database_sync_to_async(lambda: agent_rotate_key(actor=cast.owner(), agent_id="bot"))()
    await database_sync_to_async(cast.approve)(bot.order)
    assert (await poll).status_code == 401


async def test_a_client_that_leaves_gives_up_its_place(handler, bot):
    received, sent = asyncio.Queue(), asyncio.Queue()
    received.put_nowait({"type": "http.request"})
    headers = [(b"host", b"localhost"), (b"authorization", bot.headers["Authorization"].encode())]
    scope = {"type": "http", "method": "GET", "query_string": b"wait=30", "headers": headers}
    scope["path"] = f"/v1/orders/{bot.order.id}"
    request = asyncio.create_task(handler(scope, received.get, sent.put))
    await until_waiting(handler, 1)
    received.put_nowait({"type": "http.disconnect"})
    await until_waiting(handler, 0)
    await request
    assert sent.empty()
