"""Steps that every part of the rail takes under the wallet's lock. None uses the network."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import transaction

from kernel import clock
from kernel.access import Actor, Via
from kernel.models import RailIncident, RailOrder, RailPayment, State
from kernel.orders.change import OrderChange
from kernel.orders.payable import why_not_payable
from kernel.store import locks

RAIL_NAME = "razorpay"
RAZORPAY = Actor("kavach:razorpay", Via.RAIL)
PAYMENT_WINDOW = timedelta(hours=1)


@contextmanager
def changing(order_id: str, actor: Actor = RAZORPAY) -> Iterator[OrderChange]:
    """One transaction on one order, read under its wallet's lock. Save what you change."""
    with transaction.atomic():
        yield OrderChange(locks.lock_order(order_id), actor, clock.now())


def rail_order_of(order_id: str) -> RailOrder:
    """Made on first use, for an order that the kernel has authorized."""
    if found := RailOrder.objects.filter(pk=order_id).first():
        return found
    with changing(order_id) as change:
        order = change.order
        fresh = {
            "page_token": secrets.token_urlsafe(24),
            "pay_by": min(order.changed_at + PAYMENT_WINDOW, order.mandate.expires_at),
            "ask_at": change.now,
        }
        return RailOrder.objects.get_or_create(order=order, defaults=fresh)[0]


def under_current_key(rail_order: RailOrder) -> bool:
    return rail_order.key_id in ("", settings.RAZORPAY_KEY_ID)


def refuse_if_stopped(change: OrderChange) -> bool:
    """Needs no word from Razorpay: whatever it takes from now on is sent back."""
    if change.order.state == State.AUTHORIZED and (reason := why_not_payable(change.order)):
        change.end(State.REFUSED, reason)
        return True
    return False


def incident_raise(
    change: OrderChange,
    kind: RailIncident.Kind,
    detail: str,
    *,
    reference: str = "",
    payment: RailPayment | None = None,
) -> bool:
    """Whether it is news. The same incident is raised once, however often it is seen."""
    _, is_new = RailIncident.objects.get_or_create(
        order=change.order,
        kind=kind,
        reference=reference,
        defaults={"detail": detail, "payment": payment, "created_at": change.now},
    )
    if is_new:
        change.note("rail.incident", kind=kind, reference=reference, detail=detail)
    return is_new


def new_return_key() -> str:
    return f"return-{secrets.token_hex(12)}"
