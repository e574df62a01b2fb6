"""Long polls, which wait on the event loop and hold no thread and no database connection.

A view that is not ready says what it waits for, and answers as things stand. The handler sets that
answer aside, looks in now and then, and runs the request again when it is ready or time is up.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass

from django.db import close_old_connections

from kernel.errors import KavachError, UnavailableError

MAX_WAITS = 500
MAX_WAITS_OF_A_KEY = 100
POLL_SECONDS = 0.2
_LOOKS_A_SECOND = 250  # for all waits together, so a crowd is looked in on less often


class TooManyWaitsError(KavachError):
    status = 429
    type = "rate_limit"
    retry_after = 1


@dataclass
class Wait:
    """One request's wait. `ready` is set from when its view asks to wait until the wait ends."""

    ready: Callable[[], bool] | None = None
    deadline: float = 0
    body: bytes = b""
    over: bool = False


# None in a request that `ThreadedHandler` does not serve.
current_wait: ContextVar[Wait | None] = ContextVar("current_wait", default=None)


def will_wait() -> bool:
    """Whether this request's answer is about to be set aside."""
    wait = current_wait.get()
    return bool(wait and wait.ready)


def has_waited() -> bool:
    wait = current_wait.get()
    return bool(wait and wait.over)


class WaitingRoom:
    def __init__(self) -> None:
        self._waits: Counter[bytes] = Counter()
        self._threads = ThreadPoolExecutor(2, "looking")

    async def hold(self, wait: Wait, *, key: bytes, client_left: asyncio.Future[object]) -> None:
        """Returns when the wait is over, or refuses at once if there is no room for it."""
        self._check_room(key)
        self._waits[key] += 1
        try:
            while (left := wait.deadline - time.monotonic()) > 0:
                pause = max(POLL_SECONDS, self._waits.total() / _LOOKS_A_SECOND)
                await asyncio.wait([client_left], timeout=min(pause, left))
                if client_left.done() or await asyncio.wrap_future(
                    self._threads.submit(_is_ready, wait)
                ):
                    break
        finally:
            self._waits -= Counter([key])
            wait.ready, wait.over = None, True

    def _check_room(self, key: bytes) -> None:
        if self._waits[key] >= MAX_WAITS_OF_A_KEY:
            raise TooManyWaitsError(
                "too_many_waits",
                f"This key has {MAX_WAITS_OF_A_KEY} requests waiting; "
                "let one end, or ask without `wait`.",
                "wait",
            )
        if self._waits.total() >= MAX_WAITS:
            raise UnavailableError(
                "too_many_waits", "Too many requests are waiting; ask again, or without `wait`."
            )


def _is_ready(wait: Wait) -> bool:
    try:
        with suppress(Exception):
            return wait.ready is None or wait.ready()
        return True  # run again, the request meets the same error and reports it
    finally:
        close_old_connections()
