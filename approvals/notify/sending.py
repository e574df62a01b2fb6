"""Working through the deliveries that are due, one destination to a worker."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from celery import current_app
from django.db import transaction

from approvals.models import MAIL, SELLER_LANE, Delivery, Webhook
from approvals.notify.lanes import Pause, due, lane_lease, lanes_due
from approvals.notify.manage import webhook_gone
from approvals.notify.messages import PURCHASE_ORDER
from approvals.notify.purchase_orders import purchase_order_delivered, purchase_order_written
from approvals.notify.settlements import settlements_withdraw, with_refunds
from approvals.notify.transports import NotDeliveredError, Transport
from approvals.notify.transports.mail import MailTransport
from approvals.notify.transports.seller import SellerTransport
from approvals.notify.transports.webhook import WebhookTransport
from kernel import clock
from kernel.deadlines import TimedCalls
from kernel.text import make_storable

logger = logging.getLogger(__name__)

# After each failed attempt, in seconds: ten attempts in 62 hours.
BACK_OFF = (5, 30, 300, 1_800, 7_200, 18_000, 36_000, 72_000, 86_400)
KEEP = timedelta(days=30)
ATTEMPT_SECONDS = 10

_TURN_SECONDS = 5
_REST_AFTER_TIMEOUT = timedelta(seconds=20)
_SLACK_INTERVAL = timedelta(seconds=1)


def deliveries_hurry() -> None:
    if not Delivery.objects.filter(status__in=Delivery.UNSENT).exists():
        return  # an idle server comes here every two seconds, and the rest is slow to compile
    settlements_withdraw()
    for lane in lanes_due():
        current_app.send_task("approvals.deliver", args=[lane], ignore_result=True)


def lane_deliver(name: str) -> None:
    """Send for a few seconds, and then let other destinations have the worker."""
    webhook = Webhook.objects.filter(pk=name).first()
    if webhook is None and name != MAIL and not name.startswith(SELLER_LANE):
        return
    with lane_lease(name) as pause:
        if pause is None:
            return
        transport = _transport(name, webhook)
        with TimedCalls() as calls:
            try:
                _take_a_turn(name, webhook, partial(_attempt, transport, calls), pause)
            finally:
                with suppress(TimeoutError):
                    calls.run(transport.close(), seconds=1)


def deliveries_prune() -> None:
    """Failures stay until an operator has dealt with them."""
    old = Delivery.objects.filter(created_at__lt=clock.now() - KEEP)
    old.exclude(status__in=Delivery.UNSENT).delete()


def _transport(lane: str, webhook: Webhook | None) -> Transport:
    if webhook:
        return WebhookTransport(webhook)
    return MailTransport() if lane == MAIL else SellerTransport()


def _take_a_turn(
    lane: str,
    webhook: Webhook | None,
    attempt: Callable[[Delivery], NotDeliveredError | None],
    pause: Pause,
) -> None:
    ends = time.monotonic() + _TURN_SECONDS
    queue = due().filter(lane=lane).select_related("order")
    # One at a time, since a freeze or a refund may come while the last one is being sent.
    while time.monotonic() < ends and (delivery := queue.order_by("due_at", "id").first()):
        failure = attempt(delivery)
        if webhook and failure and failure.gone:
            webhook_gone(webhook)
        if failure and failure.wait:
            pause.rest = _capped(failure.wait)
            return
        if failure and time.monotonic() > ends:
            pause.rest = _REST_AFTER_TIMEOUT
        if webhook and webhook.format == Webhook.Format.SLACK:
            pause.busy = _SLACK_INTERVAL
            return


def _attempt(
    transport: Transport, calls: TimedCalls, delivery: Delivery
) -> NotDeliveredError | None:
    delivery.body, failure = with_refunds(delivery), None
    is_purchase_order = delivery.event == PURCHASE_ORDER
    try:
        outgoing = purchase_order_written(delivery) if is_purchase_order else delivery
        calls.run(transport.send(outgoing), seconds=ATTEMPT_SECONDS)
    except TimeoutError:
        failure = NotDeliveredError(f"It did not answer within {ATTEMPT_SECONDS:g} s.")
    except NotDeliveredError as error:
        failure = error
    if is_purchase_order and failure is None:
        with transaction.atomic():
            purchase_order_delivered(delivery)
            _record(delivery, None)
    else:
        _record(delivery, failure)
    return failure


def _record(delivery: Delivery, failure: NotDeliveredError | None) -> None:
    delivery.attempts += 1
    delivery.due_at = delivery.scheduled_at = clock.now()
    if failure is None:
        delivery.status, delivery.error = Delivery.Status.SENT, ""
    else:
        logger.warning("%s was not delivered: %s", delivery.id, failure)
        delivery.error = make_storable(str(failure))
        if failure.gone or delivery.attempts > len(BACK_OFF):
            delivery.status = Delivery.Status.FAILED
        else:
            delivery.due_at += _capped(max(BACK_OFF[delivery.attempts - 1], failure.wait))
    # Not `save`, which would fail on a row that an operator discarded meanwhile.
    changed = ["status", "attempts", "error", "to", "body", "due_at", "scheduled_at"]
    Delivery.objects.bulk_update([delivery], changed)


def _capped(seconds: int) -> timedelta:
    return timedelta(seconds=min(seconds, BACK_OFF[-1]))
