"""Telling every web process to look at the database now. The message carries nothing else."""

import asyncio
import logging
import time

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer

from kernel.models import Order

logger = logging.getLogger(__name__)

GROUP = "inbox"
_PATIENCE_SECONDS = 0.5
_REST_SECONDS = 5


class Broadcaster:
    """Never fails and hardly waits, since inboxes also look by themselves every few seconds."""

    _resting_until = 0.0

    def send(self) -> None:
        if time.monotonic() < self._resting_until:
            return
        try:
            async_to_sync(self._send)()
        except Exception as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            logger.warning("Open inboxes could not be told of a change: %r", error)

    async def _send(self) -> None:
        if layer := get_channel_layer():
            await asyncio.wait_for(layer.group_send(GROUP, {"type": "look"}), _PATIENCE_SECONDS)


broadcaster = Broadcaster()


def broadcast_if_escalated(order: Order, **_: object) -> None:
    if order.digest:
        broadcaster.send()
