from celery import shared_task

from kernel.services.heartbeats import heartbeat_record


@shared_task(name="kavach_site.round_trip", expires=60)
def round_trip() -> None:
    """Its heartbeat shows that the scheduler, the broker and a worker all do their part."""
    heartbeat_record("worker")
