"""One deadline for a whole call to another system.

A client's own timeout is for each read, so a byte every few seconds keeps it waiting for ever.
Only a coroutine can be stopped at a deadline, whichever step it is in.
"""

import asyncio
from collections.abc import Awaitable
from typing import Self, TypeVar

from django.db import connection

T = TypeVar("T")


class TimedCalls:
    """Runs coroutines from blocking code. Those of one `with` block may share connections."""

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        return self

    def __exit__(self, *_: object) -> None:
        # Unlike `asyncio.Runner`, this does not wait for a name lookup that hangs.
        try:
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        finally:
            self._loop.close()

    def run(self, call: Awaitable[T], *, seconds: float) -> T:
        """Its result, or `TimeoutError` once it has been cancelled."""
        if getattr(connection, "pool", None) and not connection.in_atomic_block:
            connection.close()  # back to the pool, for others to use while this thread waits
        return self._loop.run_until_complete(_within(seconds, call))


async def _within(seconds: float, call: Awaitable[T]) -> T:
    async with asyncio.timeout(seconds):
        return await call
