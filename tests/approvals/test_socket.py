"""The socket and its hub, in this process. The hub's own pulse is off unless a test wants it."""

import asyncio
from contextlib import asynccontextmanager
from functools import partial
from unittest import mock

import pytest
from channels.db import database_sync_to_async
from channels.testing import WebsocketCommunicator
from django.contrib.sessions.models import Session
from django.db import close_old_connections
from django.db.transaction import atomic

from approvals.broadcast import Broadcaster
from approvals.cards import drawing
from approvals.live.hub import NOT_AN_APPROVER, SIGNED_OUT
from kavach_site.asgi import application
from kernel import clock
from kernel.access import SHELL
from kernel.services.freezes import freeze_set
from kernel.services.people import user_set_password, user_update
from tests.approvals.doors import TWO_PEOPLE, signed_in
from tests.support import cast
from tests.support.processes import PATIENCE

pytestmark = [pytest.mark.asyncio, pytest.mark.django_db(transaction=True)]


@pytest.fixture(autouse=True)
def no_pulse(monkeypatch):
    monkeypatch.setattr("approvals.live.hub.PULSE_SECONDS", 3600)
    monkeypatch.setattr("approvals.live.hub._REJOIN_SECONDS", 3600)


@pytest.fixture(autouse=True)
def connections_close_as_in_a_server(monkeypatch):
    """Channels' communicator turns this off, and the hub's threads would drain the pool."""
    monkeypatch.setattr("channels.testing.application.no_op", close_old_connections)


def do(work):
    return database_sync_to_async(work, thread_sensitive=False)()


def socket_of(client, origin="http://localhost:81", host="localhost:81", path="/ws/inbox/"):
    headers = {"cookie": client.cookies.output(attrs=[], header="", sep=";"), "host": host}
    headers |= {"origin": origin} if origin else {}
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    return WebsocketCommunicator(application, path, pairs)


@asynccontextmanager
async def inbox_of(client):
    socket = socket_of(client)
    assert (await socket.connect(PATIENCE))[0]
    socket.snapshot = await socket.receive_json_from(PATIENCE)
    try:
        yield socket
    finally:
        await socket.disconnect(timeout=PATIENCE)


async def next_card(socket, **wanted):
    async with asyncio.timeout(PATIENCE):
        while True:
            message = await socket.receive_json_from(PATIENCE)
            for card in message.get("cards", []):
                if wanted.items() <= card.items():
                    return card | {"count": message["count"]}


async def test_everyone_hears_each_step_from_where_they_stand(order, ana, ben):
    await do(lambda: cast.set_policy("main", TWO_PEOPLE))
    async with inbox_of(ana) as anas, inbox_of(ben) as bens:
        assert (anas.snapshot["type"], anas.snapshot["cards"][0]["id"]) == ("snapshot", order.id)

        await do(lambda: cast.approve(order, cast.approver("ana")))
        for_ana, for_ben = await next_card(anas, step=1), await next_card(bens, step=1)
        assert (for_ana["standing"], for_ana["count"]) == ("answered", 0)
        assert (for_ben["standing"], for_ben["count"]) == ("open", 1)

        await do(lambda: cast.approve(order, cast.approver("ben")))
        assert "Approved by ana and ben" in (await next_card(anas, state="SETTLED"))["html"]


async def test_a_change_is_drawn_once_however_many_are_watching(bot, ana, ben):
    async with inbox_of(ana) as first, inbox_of(ana) as second, inbox_of(ben) as third:
        with mock.patch.object(drawing, "render_to_string", wraps=drawing.render_to_string) as draw:
            order = await do(lambda: bot.buy(cast.product(price=110_000)))
            for socket in (first, second, third):
                await next_card(socket, id=order.id)

    assert draw.call_count == 1


async def test_a_denial_reaches_the_cards_that_it_bears_on(bot, order, ana):
    other = await do(lambda: bot.buy(cast.product(price=110_000)))
    async with inbox_of(ana) as socket:
        await do(lambda: cast.deny(other, reason="Never this shop"))

        assert "Never this shop" in (await next_card(socket, id=order.id))["html"]


async def test_a_freeze_that_ends_many_orders_at_once_reaches_every_card(bot, ana, monkeypatch):
    monkeypatch.setattr("approvals.live.poller._AT_ONCE", 1)
    orders = await do(lambda: [bot.buy(cast.product(price=110_000)) for _ in range(3)])
    freeze = partial(freeze_set, scope="all", frozen=True, reason="Drill")
    async with inbox_of(ana) as socket:
        await do(atomic(lambda: freeze(actor=cast.operator())))

        ended = {(await next_card(socket, state="REFUSED"))["id"] for _ in orders}

    assert ended == {order.id for order in orders}


async def test_without_a_broadcast_the_pulse_brings_the_news(bot, ana, monkeypatch):
    monkeypatch.setattr("approvals.live.hub.PULSE_SECONDS", 0.05)
    monkeypatch.setattr("approvals.broadcast.broadcaster", Broadcaster())
    monkeypatch.setattr(Broadcaster, "_send", mock.AsyncMock(side_effect=ConnectionError))
    async with inbox_of(ana) as socket:
        assert (await socket.receive_json_from(PATIENCE))["type"] == "ping"

        order = await do(lambda: bot.buy(cast.product(price=110_000)))

        assert (await next_card(socket))["id"] == order.id


def change_ana(**changes):
    user_update(actor=SHELL, user=cast.approver("ana").user, **changes)


def reset_anas_password():
    user_set_password(actor=SHELL, user=cast.approver("ana").user, password="quite another one")


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (lambda client: client.post("/admin/logout/"), SIGNED_OUT),
        (lambda client: Session.objects.update(expire_date=clock.now()), SIGNED_OUT),
        (lambda client: reset_anas_password(), SIGNED_OUT),
        (lambda client: change_ana(active=False), SIGNED_OUT),
        (lambda client: change_ana(groups=["auditor"]), NOT_AN_APPROVER),
    ],
    ids=["sign-out", "expiry", "password", "deactivation", "role"],
)
async def test_nothing_more_is_sent_once_the_sign_in_or_the_role_ends(bot, ana, ending, code):
    async with inbox_of(ana) as socket:
        await do(lambda: ending(ana))
        await do(lambda: bot.buy(cast.product(price=110_000)))

        output = await socket.receive_output(PATIENCE)
        assert (output["type"], output["code"]) == ("websocket.close", code)


async def test_the_handshake_checks_origin_sign_in_and_role(ana, client):
    owner = await do(lambda: signed_in(cast.owner()))
    refused = [
        socket_of(ana, origin="http://localhost:82"),
        socket_of(ana, origin="https://elsewhere.example"),
        socket_of(ana, origin="http://elsewhere.example", host="elsewhere.example"),
        socket_of(ana, origin="http://["),
        socket_of(ana, origin=None),
        socket_of(ana, path="/ws/other/"),
        socket_of(client),
        socket_of(owner),
    ]

    for socket in refused:
        assert not (await socket.connect(PATIENCE))[0]
        await socket.disconnect(timeout=PATIENCE)
