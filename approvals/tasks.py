from celery import shared_task

from approvals.notify.alerts import alert_on_failed_audit
from approvals.notify.notices import notices_drain
from approvals.notify.reminders import reminders_queue
from approvals.notify.sending import deliveries_hurry, deliveries_prune, lane_deliver


@shared_task(name="approvals.notify")
def notify() -> None:
    notices_drain()
    reminders_queue()
    alert_on_failed_audit()
    deliveries_hurry()


@shared_task(name="approvals.deliver")
def deliver(lane: str) -> None:
    lane_deliver(lane)


@shared_task(name="approvals.prune")
def prune() -> None:
    deliveries_prune()
