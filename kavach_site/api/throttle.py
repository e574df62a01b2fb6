"""Each API key may make KAVACH_RATE_LIMIT requests in a minute, counted from its first.

Processes share one count in Redis. Each draws a thousandth of the limit at a time and spends it
from memory, so hardly any request waits for the network. Without Redis, and while it is down,
a process counts by itself.
"""

import logging
import math
import threading
import time
from dataclasses import dataclass, field
from functools import cache

from django.conf import settings
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from kernel.errors import KavachError

logger = logging.getLogger(__name__)

WINDOW_SECONDS = 60
_DRAWS_PER_WINDOW = 1_000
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


@dataclass
class _Allowance:
    """What this process knows of one key's minute."""

    ends: float = 0
    drawn: int = 0  # by every process
    in_hand: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Throttle:
    def __init__(self, limit: int, redis_url: str = "") -> None:
        self._limit = limit
        self._draw_size = max(1, limit // _DRAWS_PER_WINDOW)
        self._allowances: dict[str, _Allowance] = {}
        self._redis = _connect(redis_url) if redis_url else None
        self._redis_rests_until = 0.0

    def count(self, key_hash: str) -> None:
        allowance = self._allowances.setdefault(key_hash, _Allowance())
        with allowance.lock:
            now = time.monotonic()
            if now >= allowance.ends:
                allowance.ends, allowance.drawn, allowance.in_hand = now + WINDOW_SECONDS, 0, 0
            if not allowance.in_hand and allowance.drawn < self._limit:
                self._draw(key_hash, allowance, now)
            if not allowance.in_hand:
                raise RateLimitedError(self._limit, max(1, math.ceil(allowance.ends - now)))
            allowance.in_hand -= 1

    def _draw(self, key_hash: str, allowance: _Allowance, now: float) -> None:
        allowance.drawn += self._draw_size
        if self._redis and now >= self._redis_rests_until:
            name = f"kavach:rate:{key_hash[:32]}"
            steps = self._redis.pipeline()
            steps.set(name, 0, nx=True, ex=WINDOW_SECONDS)
            steps.incrby(name, self._draw_size)
            steps.pttl(name)
            try:
                _, allowance.drawn, millis_left = steps.execute()
                allowance.ends = now + millis_left / 1000
            except RedisError:
                logger.warning("Redis is not answering, so this process limits rates by itself")
                self._redis_rests_until = now + _REDIS_REST_SECONDS
        overdrawn = max(0, allowance.drawn - self._limit)
        allowance.in_hand = max(0, self._draw_size - overdrawn)


def _connect(url: str) -> Redis:
    return Redis.from_url(
        url,
        socket_timeout=_REDIS_TIMEOUT,
        socket_connect_timeout=_REDIS_TIMEOUT,
        retry=Retry(NoBackoff(), 0),
    )


_shared = cache(Throttle)


def request_count(key_hash: str) -> None:
    """Call it once the key has proved valid, so that strangers cannot fill the memory."""
    if settings.KAVACH_RATE_LIMIT:
        _shared(settings.KAVACH_RATE_LIMIT, settings.REDIS_URL).count(key_hash)
