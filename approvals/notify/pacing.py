"""An agent that keeps cancelling and reordering must not flood the approvers' mail and chat."""

from datetime import datetime, timedelta

from approvals.models import Delivery, Webhook
from kernel import clock
from kernel.models import Order, State

MAX_CANCELLATIONS = 5
HOUR = timedelta(hours=1)


def paced(order: Order, deliveries: list[Delivery], webhooks: list[Webhook]) -> list[Delivery]:
    """Those to queue. People hear of such an agent's request only if it lasts an hour."""
    due_at = _quiet_until(order)
    if due_at is None:
        return deliveries
    programs = {each.id for each in webhooks if each.format == Webhook.Format.JSON}
    if order.waiting:
        for delivery in deliveries:
            if delivery.lane not in programs:
                delivery.due_at = due_at
        return deliveries
    Delivery.objects.filter(order=order, due_at=due_at).delete()
    if order.state == State.CANCELLED and not order.answers.all():
        return [each for each in deliveries if each.lane in programs]
    return deliveries


def _quiet_until(order: Order) -> datetime | None:
    end = order.created_at + HOUR
    if not order.digest or end <= clock.now():
        return None
    cancelled = Order.objects.filter(
        wallet=order.wallet_id,
        agent=order.agent_id,
        state=State.CANCELLED,
        digest__gt="",
        changed_at__range=(order.created_at - HOUR, order.created_at),
    )
    return end if cancelled.count() >= MAX_CANCELLATIONS else None
