"""`/ws/inbox/`. It only sends: an answer is an ordinary request, which needs no socket."""

import asyncio
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http.request import split_domain_port, validate_host

from approvals.live.hub import TRY_AGAIN, Post, hub
from approvals.live.sessions import SignIn
from approvals.viewers import Viewer

_MOST_UNSENT = 200


class InboxSocket(AsyncWebsocketConsumer):
    channel_layer_alias = ""  # the hub listens for all, so a socket outlives Redis
    sign_in: SignIn

    async def __call__(self, *args: Any, **kwargs: Any) -> None:
        self._unsent: asyncio.Queue[Post] = asyncio.Queue()
        writer = asyncio.create_task(self._write())
        try:
            await super().__call__(*args, **kwargs)
        finally:
            hub.leave(self)
            writer.cancel()

    async def connect(self) -> None:
        user: Any = self.scope["user"]
        headers = {name: value.decode("latin-1") for name, value in self.scope["headers"]}
        allowed = _is_our_page(headers.get(b"origin", ""), headers.get(b"host", ""))
        if not (allowed and (await database_sync_to_async(Viewer.of)(user)).is_approver):
            await self.close()
            return
        self.sign_in = SignIn(self.scope["session"].session_key or "", user.pk, user.password)
        await self.accept()
        hub.join(self)

    def post(self, item: Post) -> None:
        """Never waits, so that one slow reader delays no other. One far behind starts afresh."""
        if self._unsent.qsize() < _MOST_UNSENT:
            self._unsent.put_nowait(item)
        elif self._unsent.qsize() == _MOST_UNSENT:
            self._unsent.put_nowait(TRY_AGAIN)

    async def _write(self) -> None:
        with suppress(OSError, RuntimeError):  # how servers say that the reader has gone
            while isinstance(item := await self._unsent.get(), str):
                await self.send(item)
            await self.close(item)


def _is_our_page(origin: str, host: str) -> bool:
    """As for a form: another port on the same machine is another site, yet gets our cookies."""
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    try:
        same = urlsplit(origin).netloc == host
    except ValueError:
        return False
    return same and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
