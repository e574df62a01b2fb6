"""Every talk with RazorpayX, and when the next one about a payout is due."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from django.db.models import Q, QuerySet

from kernel import clock
from kernel.errors import KavachError
from kernel.models import Payout, RazorpayxTransfer
from kernel.rails.failures import GatewayError
from kernel.rails.razorpay.config import payout_account
from kernel.rails.razorpayx.entities import UNPAID
from kernel.rails.razorpayx.records import METHOD, locked, transfers
from kernel.rails.razorpayx.sending import transfer_advance
from kernel.rails.sweeping import REPORT_FAILURE_AFTER, ask_in_turn

if TYPE_CHECKING:
    from kernel.rails.razorpayx.gateway import PayoutGateway

logger = logging.getLogger(__name__)
State = Payout.State

# One failure may be that payout's alone.
OUTAGES_PER_SWEEP = 2
LONGEST_PAUSE_WHILE_OPEN = timedelta(minutes=5)
LONGEST_PAUSE = timedelta(hours=6)
# A bank reverses a payout within about three working days.
WATCH_AFTER_END = timedelta(days=14)


@contextmanager
def connected() -> Iterator["PayoutGateway"]:
    account = payout_account()
    from kernel.rails.razorpayx.gateway import PayoutGateway

    with closing(PayoutGateway(account)) as gateway:
        yield gateway


def razorpayx_sweep() -> None:
    """Send what is due and ask after what was sent, longest waiting first."""
    due = Payout.objects.filter(state=State.DUE, method=METHOD, order__sandbox=False)
    rows = RazorpayxTransfer.objects
    new = due.exclude(pk__in=rows.values("pk")).values_list("pk", flat=True)
    rows.bulk_create([RazorpayxTransfer(pk=each) for each in new], ignore_conflicts=True)
    retried = rows.filter(Q(ask_at=None) | Q(failing_since=None, ask_at__gt=clock.now()))
    retried.filter(payout__in=due).update(ask_at=clock.now())
    queue = rows.filter(ask_at__lte=clock.now()).order_by("ask_at", "payout__due_at")
    advance = partial(ask, work=transfer_advance)
    ask_in_turn(queue, advance, order_field="payout__order", max_outages=OUTAGES_PER_SWEEP)


def ask(
    payout_id: str, work: Callable[["PayoutGateway", RazorpayxTransfer], object]
) -> Exception | None:
    """Run `work` on the payout's transfer, and plan the next look whatever comes of it."""
    transfer = transfers().get(pk=payout_id)
    failure: Exception | None = None
    try:
        with connected() as gateway:
            work(gateway, transfer)
    except GatewayError as error:
        logger.warning("RazorpayX left %s open: %s", payout_id, error)
        failure = error
    except KavachError as error:
        failure = error
    with locked(transfer) as (change, transfer):
        # A hold may be lifted at any moment, so it is no reason to come back less often.
        failing = isinstance(failure, GatewayError)
        transfer.failing_since = (transfer.failing_since or change.now) if failing else None
        transfer.trouble = str(failure or "")
        transfer.ask_at = _next_look(transfer, change.now)
        transfer.save(update_fields=["failing_since", "trouble", "ask_at"])
    return failure


def stuck_transfers() -> QuerySet[RazorpayxTransfer]:
    """Due or sent, and failing for longer than a passing fault would."""
    stuck = RazorpayxTransfer.objects.filter(
        payout__state__in=[State.DUE, State.SENT],
        failing_since__lte=clock.now() - REPORT_FAILURE_AFTER,
    )
    return stuck.select_related("payout__order").order_by("failing_since")


def _next_look(transfer: RazorpayxTransfer, now: datetime) -> datetime | None:
    """Often at first, and ever more rarely. The watch ends only on an answer."""
    age = now - transfer.payout.changed_at
    if transfer.failing_since:
        return now + min((now - transfer.failing_since) / 2, LONGEST_PAUSE_WHILE_OPEN)
    if transfer.payout.state == State.DUE or transfer.trouble:
        return now
    if transfer.payout.state == State.SENT:
        return now + min(age / 10, LONGEST_PAUSE_WHILE_OPEN)
    may_change = transfer.status not in UNPAID and (transfer.requests or transfer.remote_id)
    return now + min(age / 4, LONGEST_PAUSE) if may_change and age < WATCH_AFTER_END else None
