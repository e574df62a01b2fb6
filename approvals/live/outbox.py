import threading

from approvals.notify.notices import notices_drain
from approvals.notify.sending import deliveries_hurry
from kernel.models import Notice

_POLL_SECONDS = 0.1


def watch_outbox(stop: threading.Event) -> None:
    """Without Redis another process, such as a command, cannot broadcast to this one.

    It only reads until a person is concerned, so it does not take SQLite's write lock from
    checkouts. The periodic task drains the rest.
    """
    while not stop.wait(_POLL_SECONDS):
        if Notice.objects.filter(order__digest__gt="").exists():
            notices_drain()
            deliveries_hurry()
