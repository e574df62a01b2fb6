"""Going through the rows that a rail's service must be asked about."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet

from kernel import clock
from kernel.orders.damage import skipping_damage
from kernel.rails.failures import OutageError

SWEEP_SECONDS = 10
REPORT_FAILURE_AFTER = timedelta(minutes=5)


def ask_in_turn(
    queue: QuerySet[Any],
    ask: Callable[[str], Exception | None],
    *,
    order_field: str = "order",
    max_outages: int = 1,
) -> None:
    """Call `ask` with each row's key, until time is up or the service seems to be away.

    So an outage costs a worker no more than `max_outages` timeouts a sweep.
    """
    stop_at, outages = time.monotonic() + SWEEP_SECONDS, 0
    for pk, order_id in list(queue.values_list("pk", order_field)):
        # To the back of the queue first, so that a row that crashes a sweep blocks no other.
        queue.model.objects.filter(pk=pk).update(ask_at=clock.now())
        with skipping_damage(order_id):
            outages += isinstance(ask(pk), OutageError)
        if outages == max_outages or time.monotonic() > stop_at:
            break
