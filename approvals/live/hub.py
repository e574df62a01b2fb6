"""One listener and one reader for all the sockets of a process, so they cost little each."""

import asyncio
import json
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Protocol

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer

from approvals import messages
from approvals.broadcast import GROUP
from approvals.live.poller import News, Poller
from approvals.live.sessions import SignIn, signed_in
from approvals.viewers import Viewer

logger = logging.getLogger(__name__)

SIGNED_OUT = 4401
NOT_AN_APPROVER = 4403
TRY_AGAIN = 4503

PULSE_SECONDS = 3.0
_TOUCH_UP_SECONDS = 0.5
_REJOIN_SECONDS = 10

# A message's text, or the code with which to close the socket.
Post = str | int


class Reader(Protocol):
    sign_in: SignIn

    def post(self, item: Post) -> None: ...


class Hub:
    """Runs while any inbox is open."""

    def __init__(self) -> None:
        # Each reader as of its last snapshot, or None until it has had one.
        self._readers: dict[Reader, Viewer | None] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._wake = asyncio.Event()

    def join(self, reader: Reader) -> None:
        if not self._readers:
            self._wake = asyncio.Event()
            self._tasks = [asyncio.create_task(self._serve()), asyncio.create_task(self._listen())]
        self._readers[reader] = None
        self._wake.set()

    def leave(self, reader: Reader) -> None:
        self._readers.pop(reader, None)
        if not self._readers:
            for task in self._tasks:
                task.cancel()

    async def _listen(self) -> None:
        while True:
            try:
                await self._hear_broadcasts()
            except Exception as error:
                logger.warning("Inboxes cannot hear of changes, and look by themselves: %r", error)
            await asyncio.sleep(PULSE_SECONDS)

    async def _hear_broadcasts(self) -> None:
        layer = get_channel_layer()
        if layer is None:
            return
        channel = await layer.new_channel()
        try:
            while True:
                # Again and again, because a Redis that restarts forgets its groups.
                await layer.group_add(GROUP, channel)
                self._wake.set()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_REJOIN_SECONDS):
                        while await layer.receive(channel):
                            self._wake.set()
        except asyncio.CancelledError:
            with suppress(Exception):
                await layer.group_discard(GROUP, channel)
            raise

    async def _serve(self) -> None:
        try:
            poller, pinged_at = await _in_thread(Poller)(), time.monotonic()
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_pause(poller, pinged_at)):
                        await self._wake.wait()
                idle = not self._wake.is_set()
                self._wake.clear()
                await self._update(poller, idle=idle)
                if time.monotonic() - pinged_at >= PULSE_SECONDS:
                    pinged_at, ping = time.monotonic(), json.dumps(messages.ping())
                    for reader in [each for each, seen in self._readers.items() if seen]:
                        reader.post(ping)
        except Exception:
            logger.exception("The inbox could not be read, so its pages must reconnect")
            for reader in list(self._readers):
                reader.post(TRY_AGAIN)
                self.leave(reader)

    async def _update(self, poller: Poller, *, idle: bool) -> None:
        prepare = partial(_prepare, poller, dict(self._readers), idle=idle)
        for reader, (viewer, item) in (await _in_thread(prepare)()).items():
            if reader in self._readers:
                self._readers[reader] = viewer
                reader.post(item)


def _pause(poller: Poller, pinged_at: float) -> float:
    if poller.backlog:
        return 0
    until_ping = pinged_at + PULSE_SECONDS - time.monotonic()
    return min(until_ping, _TOUCH_UP_SECONDS) if poller.outdated else until_ping


_in_thread = partial(database_sync_to_async, thread_sensitive=False)


def _prepare(
    poller: Poller, readers: dict[Reader, Viewer | None], *, idle: bool
) -> dict[Reader, tuple[Viewer | None, Post]]:
    """Sign-ins are checked after the look, so nobody hears what happened after theirs ended."""
    news = poller.look() or (poller.touch_up() if idle else None)
    viewers = signed_in([reader.sign_in for reader in readers])
    snapshot_for = cache(lambda viewer: json.dumps(poller.snapshot(viewer)))
    news_for = _news_writer(poller, news) if news else None
    posts: dict[Reader, tuple[Viewer | None, Post]] = {}
    for reader, seen_as in readers.items():
        viewer = viewers.get(reader.sign_in)
        if viewer is None or not viewer.is_approver:
            posts[reader] = None, NOT_AN_APPROVER if viewer else SIGNED_OUT
        elif viewer != seen_as:
            posts[reader] = viewer, snapshot_for(viewer)
        elif news_for:
            posts[reader] = viewer, news_for(viewer)
    return posts


def _news_writer(poller: Poller, news: News) -> Callable[[Viewer], str]:
    @cache
    def write(viewer: Viewer) -> str:
        return json.dumps(messages.changed(poller.board, viewer, news.drawings, news.recent))

    return write


hub = Hub()
