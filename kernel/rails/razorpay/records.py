"""Steps that every part of the rail takes under the wallet's lock. None uses the network."""

import secrets
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db.models import QuerySet

from kernel.access import Actor, Via
from kernel.models import RailOrder, State
from kernel.orders import change as order_change
from kernel.orders.change import OrderChange
from kernel.orders.payable import why_not_payable

RAIL_NAME = "razorpay"
RAZORPAY = Actor("kavach:razorpay", Via.RAIL)
PAYMENT_WINDOW = timedelta(hours=1)


changing = partial(order_change.changing, actor=RAZORPAY)


def rail_orders() -> QuerySet[RailOrder]:
    return RailOrder.objects.filter(order__rail=RAIL_NAME)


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


def new_return_key() -> str:
    return f"return-{secrets.token_hex(12)}"
