"""Which deliveries may go now, and which worker sends to which destination."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Min, Q, QuerySet

from approvals.models import Delivery, Lane, Webhook
from approvals.notify.settlements import held
from kernel import clock

# About twice the longest turn. It is how long a dead worker holds up its destination.
_LEASE = timedelta(seconds=30)
_HOSTS_DIFFER_BY = timedelta(seconds=10)


@dataclass
class Pause:
    """How long to leave a lane alone after a turn. A person can cut `rest` short."""

    busy: timedelta = timedelta()
    rest: timedelta = timedelta()


def due() -> QuerySet[Delivery]:
    pending = Delivery.objects.filter(_passed("due_at"), status=Delivery.Status.PENDING)
    return pending.exclude(on_hold())


def on_hold() -> Q:
    """What must wait however due it is. That costs it no attempt."""
    return Q(lane__in=Webhook.objects.filter(active=False).values("id")) | held()


def lanes_due() -> dict[str, datetime]:
    """Each destination that has something to send, and since when only a worker was missing."""
    taken = Lane.objects.exclude(_free()).values("name")
    oldest = due().exclude(lane__in=taken).values_list("lane").annotate(since=Min("due_at"))
    lanes = dict(oldest)
    for lane in Lane.objects.filter(name__in=lanes):
        lanes[lane.name] = max(lanes[lane.name], lane.resting_until or lane.busy_until)
    return lanes


@contextmanager
def lane_lease(name: str) -> Iterator[Pause | None]:
    """None if the lane is taken. If this worker dies, the lease runs out and another carries on."""
    now = clock.now()
    Lane.objects.get_or_create(name=name, defaults=_times(now, Pause()))
    lease = _times(now, Pause(busy=_LEASE))
    if not Lane.objects.filter(_free(), name=name).update(**lease):
        yield None
        return
    pause = Pause()
    try:
        yield pause
    finally:
        mine = Lane.objects.filter(name=name, busy_until=lease["busy_until"])
        mine.update(**_times(clock.now(), pause))


def lanes_wake(*names: str) -> None:
    """End a rest, for a person who wants something sent now."""
    Lane.objects.filter(name__in=names).update(resting_until=None)


def _times(now: datetime, pause: Pause) -> dict[str, datetime]:
    return {"scheduled_at": now, "busy_until": now + pause.busy, "resting_until": now + pause.rest}


def _free() -> Q:
    return _passed("busy_until") & (Q(resting_until=None) | _passed("resting_until"))


def _passed(field: str) -> Q:
    """A wait is also over if it began in the future, since the clock has then been put back."""
    now = clock.now()
    return Q(**{f"{field}__lte": now}) | Q(scheduled_at__gt=now + _HOSTS_DIFFER_BY)
