from celery import shared_task

from approvals.notify.alerts import alert_on_failed_audit
from approvals.notify.notices import notices_drain
from approvals.notify.reminders import reminders_queue
from approvals.notify.sending import deliveries_hurry, deliveries_prune, lane_deliver


@shared_task(name="approvals.notify")
def notify() -> None:
    alert_on_failed_audit()
    try:
        notices_drain()
        reminders_queue()
    finally:  # what is queued goes out, whatever kept the rest from being queued
        deliveries_hurry()


@shared_task(name="approvals.deliver")
def deliver(lane: str) -> None:
    lane_deliver(lane)


@shared_task(name="approvals.prune")
def prune() -> None:
    deliveries_prune()
