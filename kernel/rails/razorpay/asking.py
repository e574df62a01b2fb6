"""Every talk with Razorpay about an order, and when the next one is due."""

import logging
from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from django.db.models import F

from kernel.errors import KavachError
from kernel.models import Order, RailIncident, RailOrder, RailPayment
from kernel.rails.failures import GatewayError, OutageError
from kernel.rails.incidents import CUT_OFF, incident_raise
from kernel.rails.razorpay.config import configured_account
from kernel.rails.razorpay.failures import KeysChangedError, PutOffError
from kernel.rails.razorpay.records import (
    changing,
    rail_order_of,
    under_current_key,
)
from kernel.rails.razorpay.refunds import owes_money
from kernel.rails.sweeping import REPORT_FAILURE_AFTER

if TYPE_CHECKING:
    from kernel.rails.razorpay.gateway import Gateway

logger = logging.getLogger(__name__)
Kind = RailIncident.Kind

# A failed payment can turn good for three days, and then stay authorized for five.
WATCH_AFTER_END = timedelta(days=8)
# Until a payment is six months old, it can be refunded from the dashboard.
WATCH_WHILE_REFUNDABLE = timedelta(days=190)
PAUSE_WHILE_REFUNDABLE = timedelta(days=1)
LONGEST_PAUSE = timedelta(hours=6)
LONGEST_PAUSE_WHILE_OWING = timedelta(minutes=5)


def ask(order_id: str, work: Callable[["Gateway", RailOrder], None]) -> Exception | None:
    """Run `work` against the order's own account, and plan the next look whatever comes of it."""
    from kernel.rails.razorpay.gateway import Gateway

    rail_order = rail_order_of(order_id)
    try:
        account = configured_account()
        if not under_current_key(rail_order):
            raise KeysChangedError(
                f"It was opened under {rail_order.key_id}, and the key is now {account.key_id}."
            )
        with closing(Gateway(account)) as gateway:
            work(gateway, rail_order)
    except (GatewayError, KavachError) as failure:
        logger.warning("Razorpay could not be asked about %s: %s", order_id, failure)
        _plan(order_id, failure)
        return failure
    _plan(order_id, None)
    return None


def _plan(order_id: str, failure: Exception | None) -> None:
    with changing(order_id) as change:
        order, now = change.order, change.now
        rail_order = order.rail_order
        unfinished = not order.final or any(map(owes_money, order.rail_payments.all()))
        rail_order.ask_at = _next_look(order, now, unfinished=unfinished, failure=failure)
        rail_order.failing_since = (rail_order.failing_since or now) if failure else None
        rail_order.save(update_fields=["ask_at", "failing_since"])
        if failure is None or not unfinished:
            order.incidents.filter(kind__in=(*CUT_OFF, Kind.PUT_OFF)).delete()
        elif (kind := _worth_reporting(rail_order, failure, now)) and incident_raise(
            change, kind, str(failure)
        ):
            change.save()


def _next_look(
    order: Order, now: datetime, *, unfinished: bool, failure: Exception | None
) -> datetime | None:
    """An open order at every sweep; an ended one ever more rarely, in case money comes late."""
    if not order.final or (unfinished and failure):
        return now
    since_end = now - order.changed_at
    if unfinished:
        return now + min(since_end / 2, LONGEST_PAUSE_WHILE_OWING)
    if order.rail_order.reference is None:
        return None
    if isinstance(failure, OutageError):
        return now
    if since_end <= WATCH_AFTER_END:
        return now + min(since_end / 2, LONGEST_PAUSE)
    taken = order.rail_payments.exclude(fate=RailPayment.Fate.UNCAPTURED)
    if since_end <= WATCH_WHILE_REFUNDABLE and taken.filter(returned__lt=F("amount")).exists():
        return now + PAUSE_WHILE_REFUNDABLE
    return None


def _worth_reporting(
    rail_order: RailOrder, failure: Exception, now: datetime
) -> RailIncident.Kind | None:
    if isinstance(failure, KeysChangedError):
        return Kind.KEYS_CHANGED
    if now - (rail_order.failing_since or now) < REPORT_FAILURE_AFTER:
        return None
    return Kind.PUT_OFF if isinstance(failure, PutOffError) else Kind.UNANSWERED
