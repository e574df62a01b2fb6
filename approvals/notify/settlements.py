"""`order.settled` tells another system to pay, so it must still be true when it is sent."""

import json

from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.lookups import IsNull

from approvals.models import MAIL, Delivery
from approvals.notify.messages import PURCHASE_ORDER, SETTLED
from approvals.selectors import is_readable
from kernel.models import Fulfilment, Order, Refund
from kernel.orders.describe import order_view
from kernel.orders.payable import frozen_orders

_SETTLEMENTS = Q(event=SETTLED) & ~Q(lane=MAIL)


def held() -> Q:
    """Settlements and purchase orders that a freeze covers, or a full refund does."""
    promised = (
        Refund.objects.filter(order=OuterRef("pk"))
        .exclude(status=Refund.Status.FAILED)
        .values("order")
        .annotate(sum=Sum("amount"))
        .values("sum")
    )
    in_doubt = Order.objects.filter(
        frozen_orders() | Q(total=Subquery(promised)),
        pk=OuterRef("order_id"),
    )
    # Those that have ended or been reissued are about to be withdrawn.
    current = Fulfilment.objects.filter(
        order=OuterRef("order_id"), state__in=Fulfilment.OPEN, queued=True
    )
    purchase_orders = Q(event=PURCHASE_ORDER)
    outdated = purchase_orders & ~_found(current)
    return outdated | ((_SETTLEMENTS | purchase_orders) & _found(in_doubt))


def _found(row: QuerySet[Order] | QuerySet[Fulfilment]) -> Q:
    """Not `Exists`, for which PostgreSQL may read the whole table to send one message."""
    return Q(IsNull(Subquery(row.values("pk")), False))


def settlements_withdraw() -> None:
    """Give up, for good, the undelivered settlements of orders that were refunded in full."""
    Delivery.objects.filter(_SETTLEMENTS, order__refunded=F("order__total")).withdraw()


def with_refunds(delivery: Delivery) -> str:
    """Its body, where a settlement says how much has been refunded since it was queued."""
    if delivery.event != SETTLED or delivery.lane == MAIL:
        return delivery.body
    order, event = delivery.order, json.loads(delivery.body)
    if not (order and order.refunded and "data" in event):
        return delivery.body
    summary = order_view(order).summary if is_readable(order) else event["data"]["summary"]
    event["data"] |= {"refunded": order.refunded, "summary": summary}
    return json.dumps(event)
