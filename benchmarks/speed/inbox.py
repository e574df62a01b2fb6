"""From the commit of an order, in another process, to its card in each of a hundred inboxes."""

import asyncio
import time
from contextlib import AsyncExitStack
from statistics import median, quantiles

from django.conf import settings
from django.db import transaction
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Origin

from benchmarks.speed.company import BULK, Purchase, purchases, signed_in
from benchmarks.speed.figures import Figure
from benchmarks.speed.lab import Lab, Site
from kernel.access import SHELL, Role
from kernel.models import State
from kernel.services.people import user_add
from tests.support.processes import PATIENCE

_INBOXES, _ORDERS, _PAUSE_SECONDS = 100, 60, 0.2


def inbox_p95_ms(lab: Lab) -> Figure:
    with lab.site("PostgreSQL", redis=True) as site:
        cookies, ready = site.run(_approvers_sign_in), site.run(purchases, _ORDERS, quantity=BULK)
        site.installation.start()
        delays = asyncio.run(_delays_ms(site, cookies, ready))
    note = f"{len(delays):,} cards: median {median(delays):.0f} ms, slowest {max(delays):.0f} ms"
    return Figure(quantiles(delays, n=100)[94], [note])


def _approvers_sign_in() -> list[str]:
    cookies, name = [], settings.SESSION_COOKIE_NAME
    for number in range(_INBOXES):
        user = user_add(actor=SHELL, username=f"approver-{number}", groups=[Role.APPROVER])
        cookies.append(f"{name}={signed_in(user.username).cookies[name].value}")
    return cookies


def _escalate(purchase: Purchase) -> tuple[str, float]:
    """The order's id, and the moment before its commit on the clock that all processes share."""
    with transaction.atomic():
        return purchase.submit(State.AWAITING_APPROVAL).id, time.monotonic()


async def _delays_ms(site: Site, cookies: list[str], ready: list[Purchase]) -> list[float]:
    url, delays = site.installation.url, []
    async with AsyncExitStack() as stack:
        inboxes = [
            await stack.enter_async_context(
                connect(
                    f"{url.replace('http', 'ws')}/ws/inbox/",
                    origin=Origin(url),
                    additional_headers={"Cookie": cookie},
                    proxy=None,
                    open_timeout=PATIENCE,
                )
            )
            for cookie in cookies
        ]
        await asyncio.gather(*(_arrival(inbox, "snapshot") for inbox in inboxes))
        for purchase in ready:
            order_id, committed = await asyncio.to_thread(site.run, _escalate, purchase)
            arrivals = await asyncio.gather(*(_arrival(inbox, order_id) for inbox in inboxes))
            delays += [(arrived - committed) * 1000 for arrived in arrivals]
            await asyncio.sleep(_PAUSE_SECONDS)
    return delays


async def _arrival(inbox: ClientConnection, text: str) -> float:
    async with asyncio.timeout(PATIENCE):
        while text not in await inbox.recv(decode=True):
            pass
    return time.monotonic()
