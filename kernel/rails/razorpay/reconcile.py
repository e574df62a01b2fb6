"""The sweep alone brings every order to its end; messages only make it sooner."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from django.db.models import F, Q

from kernel import clock
from kernel.models import Order, RailOrder, RailPayment, Refund, State
from kernel.rails.failures import UnclearError
from kernel.rails.razorpay.asking import ask
from kernel.rails.razorpay.opening import remote_order_open
from kernel.rails.razorpay.payments import payment_take
from kernel.rails.razorpay.records import (
    RAIL_NAME,
    changing,
    rail_order_of,
    rail_orders,
    refuse_if_stopped,
)
from kernel.rails.razorpay.refunds import owes_money, refunds_sync
from kernel.rails.sweeping import ask_in_turn

if TYPE_CHECKING:
    from kernel.rails.razorpay.gateway import Gateway

# Razorpay fails an attempt after ten minutes without the bank's answer.
ATTEMPT_GRACE = timedelta(minutes=15)


def razorpay_sweep() -> None:
    """Ask about the orders that are due, longest waiting first."""
    open_orders = Order.objects.filter(state=State.AUTHORIZED, rail=RAIL_NAME)
    for order_id in list(open_orders.filter(rail_order=None).values_list("id", flat=True)):
        rail_order_of(order_id)
    unsent = Refund.objects.filter(status=Refund.Status.PENDING, rail_reference="")
    due = rail_orders().filter(Q(ask_at__lte=clock.now()) | Q(pk__in=unsent.values("order")))
    ask_in_turn(due.order_by(F("ask_at").asc(nulls_first=True)), order_reconcile)


def order_reconcile(order_id: str) -> Exception | None:
    with changing(order_id) as change:
        if refuse_if_stopped(change):
            change.save()
    rail_order = rail_order_of(order_id)
    if rail_order.create_sent_at is None:
        _expire_if_overdue(rail_order, as_of=clock.now())
    return ask(order_id, _reconcile)


def _reconcile(gateway: "Gateway", rail_order: RailOrder) -> None:
    asked_at = clock.now()
    remote_order_open(gateway, rail_order)
    rail_order.refresh_from_db()
    payments = gateway.order_payments(rail_order.reference) if rail_order.reference else []
    for payment in payments:
        payment_take(gateway, rail_order.pk, payment)
    still_open = Order.objects.filter(pk=rail_order.pk, state=State.AUTHORIZED)
    if (
        odd := next((each for each in payments if not each.understood), None)
    ) and still_open.exists():
        raise UnclearError(f"Razorpay gives {odd.id} the unknown status {odd.status[:40]!a}.")
    in_progress = any(payment.status == "created" for payment in payments)
    _expire_if_overdue(rail_order, as_of=asked_at - ATTEMPT_GRACE if in_progress else asked_at)
    refunded = {payment.id: payment.amount_refunded for payment in payments}
    taken = RailPayment.objects.filter(order=rail_order.pk).exclude(
        fate=RailPayment.Fate.UNCAPTURED
    )
    for known in taken:
        if owes_money(known) or refunded.get(known.id, 0) > known.returned:
            refunds_sync(gateway, known)


def _expire_if_overdue(rail_order: RailOrder, *, as_of: datetime) -> None:
    """For an order that Razorpay had no good payment for at `as_of`."""
    if as_of < rail_order.pay_by:
        return
    with changing(rail_order.pk) as change:
        if change.order.state == State.AUTHORIZED:
            change.end(State.EXPIRED, "Nobody paid it in time.", rail_order=rail_order.reference)
            change.save()
