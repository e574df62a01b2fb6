"""Working through the deliveries that are due, one destination to a worker."""

import logging
import time
from datetime import timedelta

from celery import current_app
from django.db.models import QuerySet

from approvals.models import Delivery, Lane
from approvals.notify.transports import NotDeliveredError, Send, transport
from kernel import clock
from kernel.text import make_storable

logger = logging.getLogger(__name__)

# After each failed attempt, in seconds: ten attempts in 62 hours.
BACK_OFF = (5, 30, 300, 1_800, 7_200, 18_000, 36_000, 72_000, 86_400)
KEEP = timedelta(days=30)

_TURN_SECONDS = 5
_LEASE = timedelta(seconds=90)
_REST = timedelta(seconds=20)
_BATCH = 100


def due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Delivery.Status.PENDING, due_at__lte=clock.now())


def lanes_due() -> list[str]:
    busy = Lane.objects.filter(busy_until__gt=clock.now()).values("name")
    return list(due().exclude(lane__in=busy).values_list("lane", flat=True).distinct())


def deliveries_hurry() -> None:
    for lane in lanes_due():
        current_app.send_task("approvals.deliver", args=[lane], ignore_result=True)


def lane_deliver(lane: str) -> None:
    """Send for a few seconds. If the worker dies, its lease runs out and another carries on."""
    Lane.objects.get_or_create(name=lane, defaults={"busy_until": clock.now()})
    lease = clock.now() + _LEASE
    if not Lane.objects.filter(name=lane, busy_until__lte=clock.now()).update(busy_until=lease):
        return
    rest = timedelta()
    try:
        rest = _take_a_turn(lane)
    finally:
        Lane.objects.filter(name=lane, busy_until=lease).update(busy_until=clock.now() + rest)


def deliveries_prune() -> None:
    """Failures stay until an operator has dealt with them."""
    Delivery.objects.filter(status=Delivery.Status.SENT, created_at__lt=clock.now() - KEEP).delete()


def _take_a_turn(lane: str) -> timedelta:
    """Returns how long to leave the lane alone, so that timeouts do not use up the workers."""
    ends = time.monotonic() + _TURN_SECONDS
    with transport(lane) as send:
        while batch := list(due().filter(lane=lane).order_by("due_at", "id")[:_BATCH]):
            for delivery in batch:
                sent = _attempt(delivery, send)
                if time.monotonic() > ends:
                    return timedelta() if sent else _REST
    return timedelta()


def _attempt(delivery: Delivery, send: Send) -> bool:
    delivery.attempts += 1
    try:
        send(delivery)
    except NotDeliveredError as failure:
        logger.warning("%s was not delivered: %s", delivery.id, failure)
        delivery.error, delivery.due_at = make_storable(str(failure)), clock.now()
        if failure.hopeless or delivery.attempts > len(BACK_OFF):
            delivery.status = Delivery.Status.FAILED
        else:
            wait = max(BACK_OFF[delivery.attempts - 1], min(failure.wait, BACK_OFF[-1]))
            delivery.due_at += timedelta(seconds=wait)
    else:
        delivery.status, delivery.error, delivery.due_at = Delivery.Status.SENT, "", clock.now()
    # Not `save`, which would fail on a row that an operator discarded meanwhile.
    Delivery.objects.bulk_update([delivery], ["status", "attempts", "error", "due_at"])
    return delivery.status == Delivery.Status.SENT
