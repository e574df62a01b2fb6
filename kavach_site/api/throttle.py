"""Each API key may make KAVACH_RATE_LIMIT requests in a minute, counted from its first.

Processes share the count in Redis. Without Redis, and while it is down, each counts by itself.
"""

import logging
import math
import threading
import time
from collections import OrderedDict
from functools import cache
from typing import NoReturn

from django.conf import settings
from limits import RateLimitItemPerSecond
from limits.errors import StorageError
from limits.storage import RedisStorage
from limits.strategies import FixedWindowRateLimiter

from kernel.errors import KavachError

logger = logging.getLogger(__name__)

WINDOW_SECONDS = 60
_REDIS_TIMEOUT = 0.25
_REDIS_REST_SECONDS = 5


class RateLimitedError(KavachError):
    status = 429
    type = "rate_limit"

    def __init__(self, limit: int, retry_after: int) -> None:
        super().__init__(
            "rate_limited",
            f"This key may make {limit} requests a minute; "
            f"send the same request again in {retry_after} s.",
        )
        self.retry_after = retry_after


class Throttle:
    def __init__(self, limit: int, redis_url: str = "") -> None:
        self._limit = RateLimitItemPerSecond(limit, WINDOW_SECONDS, namespace="kavach")
        self._redis = FixedWindowRateLimiter(_connect(redis_url)) if redis_url else None
        self._redis_rests_until = 0.0
        # When each key's window ends, soonest first, and its requests in it. The library's own
        # `MemoryStorage` starts a thread for nearly every request.
        self._windows: OrderedDict[str, tuple[float, int]] = OrderedDict()
        self._windows_lock = threading.Lock()

    def count(self, key_hash: str) -> None:
        if self._redis and time.monotonic() >= self._redis_rests_until:
            try:
                return self._count_in(self._redis, key_hash[:32])
            except StorageError:
                logger.warning("Redis is not answering, so this process limits rates by itself")
                self._redis_rests_until = time.monotonic() + _REDIS_REST_SECONDS
        return self._count_here(key_hash)

    def _count_in(self, redis: FixedWindowRateLimiter, key: str) -> None:
        if not redis.hit(self._limit, key):
            self._refuse(redis.get_window_stats(self._limit, key).reset_time - time.time())

    def _count_here(self, key: str) -> None:
        with self._windows_lock:
            now = time.monotonic()
            while self._windows and next(iter(self._windows.values()))[0] <= now:
                self._windows.popitem(last=False)
            ends, requests = self._windows.get(key, (now + WINDOW_SECONDS, 0))
            self._windows[key] = ends, requests + 1
        if requests >= self._limit.amount:
            self._refuse(min(ends - now, WINDOW_SECONDS))

    def _refuse(self, seconds_left: float) -> NoReturn:
        raise RateLimitedError(self._limit.amount, max(1, math.ceil(seconds_left)))


def _connect(url: str) -> RedisStorage:
    # The library would take the module even while another thread is still importing it.
    import redis  # noqa: F401

    return RedisStorage(
        url,
        wrap_exceptions=True,
        socket_timeout=_REDIS_TIMEOUT,
        socket_connect_timeout=_REDIS_TIMEOUT,
    )


_shared = cache(Throttle)


def request_count(key_hash: str) -> None:
    """Call it once the key has proved valid, so that strangers cannot fill the memory."""
    if settings.KAVACH_RATE_LIMIT:
        _shared(settings.KAVACH_RATE_LIMIT, settings.REDIS_URL).count(key_hash)
