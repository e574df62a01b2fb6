"""Celery's workers and scheduler as background loops, the same in one process or in several."""

import threading
import time
from functools import partial

from celery.beat import Service
from celery.worker import state
from django.conf import settings
from django.db import close_old_connections

from kavach_site.celery import app, new_app
from kavach_site.serving.threads import Loop

DEFAULT_THREADS = 8
_SCHEDULE_POLL_SECONDS = 1


def worker_loops(threads: int = DEFAULT_THREADS) -> list[Loop]:
    """Deliveries, runs and evals can take long, so each has a worker that delays no other."""
    app.loader.import_default_modules()
    # A full prefetch window costs a pause of two seconds, and a lone process has no rival to
    # leave messages to. Of evals, a worker takes only the next.
    prefetch = 16 if settings.REDIS_URL else 0
    return [
        partial(
            _work, queue=settings.CELERY_TASK_DEFAULT_QUEUE, threads=threads, prefetch=prefetch
        ),
        partial(_work, queue="deliveries", threads=threads, prefetch=prefetch),
        partial(_work, queue="runs", threads=threads, prefetch=prefetch),
        partial(_work, queue="evals", threads=1, prefetch=1),
    ]


def _work(stop: threading.Event, *, queue: str, threads: int, prefetch: int) -> None:
    # The queues to consume belong to the Celery app, so each worker has its own.
    worker = new_app().WorkController(
        queues=[queue],
        pool_cls="threads",
        concurrency=threads,
        prefetch_multiplier=prefetch,
        use_eventloop=False,  # there is one such loop for each process
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    consumer = threading.Thread(target=worker.start, name=queue, daemon=True)
    consumer.start()
    while not stop.wait(1):
        if not consumer.is_alive():
            return
    state.should_stop = 0  # type: ignore[assignment]  # the exit status
    # With Redis, an orderly end hands prefetched messages back to the other workers.
    while consumer.is_alive() and (settings.REDIS_URL or state.active_requests):
        time.sleep(0.05)


def schedule_loop(stop: threading.Event) -> None:
    app.loader.import_default_modules()
    scheduler = Service(
        app, max_interval=_SCHEDULE_POLL_SECONDS, scheduler_cls=app.conf.beat_scheduler
    ).scheduler
    while not stop.wait(scheduler.tick() or 0):
        close_old_connections()
    scheduler.close()  # records when each entry last ran
