import asyncio
from typing import Any

from channels.layers import InMemoryChannelLayer


class LoopBoundLayer(InMemoryChannelLayer):
    """The in-process layer, made safe for `group_send` from request and worker threads.

    The stock layer queues such a message without waking the loop on which the sockets wait.
    """

    _loop: asyncio.AbstractEventLoop | None = None

    async def group_add(self, group: str, channel: str) -> None:
        self._loop = asyncio.get_running_loop()
        await super().group_add(group, channel)

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        loop = self._loop
        if loop is asyncio.get_running_loop():
            await super().group_send(group, message)
        elif loop is not None and not loop.is_closed():
            asyncio.run_coroutine_threadsafe(super().group_send(group, message), loop)
