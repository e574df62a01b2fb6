"""Request times. Each process counts in memory and adds its counts to the database now and
then, so whichever one is scraped reports them all."""

import threading
from bisect import bisect_left
from collections import Counter, defaultdict

from django.db import connection, transaction
from django.db.models import F

from kavach_site.models import LatencyBucket

BOUNDS_MS = (5, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 10_000)
OVERFLOW_MS = 2**31 - 1
FLUSH_SECONDS = 5
_METHODS = {"DELETE", "GET", "PATCH", "POST", "PUT"}

_lock = threading.Lock()
_requests: Counter[tuple[str, str, int]] = Counter()
_seconds: defaultdict[tuple[str, str, int], float] = defaultdict(float)


def latency_observe(*, method: str, route: str, seconds: float) -> None:
    bound = (*BOUNDS_MS, OVERFLOW_MS)[bisect_left(BOUNDS_MS, seconds * 1000)]
    key = (method if method in _METHODS else "OTHER", route, bound)
    with _lock:
        _requests[key] += 1
        _seconds[key] += seconds


def latency_flush() -> None:
    with _lock:
        # Sorted, so that processes lock rows in the same order.
        counts = [(key, _requests.pop(key), _seconds.pop(key)) for key in sorted(_requests)]
    if not counts:
        return
    with transaction.atomic():
        for (method, route, bound), requests, seconds in counts:
            bucket = LatencyBucket.objects.filter(method=method, route=route, up_to_ms=bound)
            added = {"requests": F("requests") + requests, "seconds": F("seconds") + seconds}
            if not bucket.update(**added):
                LatencyBucket.objects.get_or_create(method=method, route=route, up_to_ms=bound)
                bucket.update(**added)


def latency_keep_flushing(stop: threading.Event) -> None:
    while not stop.is_set():
        stop.wait(FLUSH_SECONDS)
        latency_flush()
        connection.close_if_unusable_or_obsolete()
