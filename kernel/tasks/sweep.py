from celery import shared_task

from kernel.orders.sweep import orders_sweep
from kernel.services.heartbeats import heartbeat_record


@shared_task(name="kernel.sweep")
def sweep() -> None:
    orders_sweep()
    heartbeat_record("sweep")
