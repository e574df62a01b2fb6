"""Purchase orders in the outbox.

A delivery only says that one is to go. Its words are written at each attempt, so that no table
holds the link or a copy of the address, and a retry goes to where the seller is now reached.
"""

import json
from copy import copy

from django.db import transaction
from django.db.models import F, Q
from django.template.loader import render_to_string

from approvals.models import MAIL, SELLER_LANE, Delivery
from approvals.notify.messages import PURCHASE_ORDER
from approvals.notify.transports import NotDeliveredError
from kernel import clock
from kernel.errors import UNREADABLE, KavachError
from kernel.models import Fulfilment, Order
from kernel.orders.purchase_orders import purchase_order_queued, purchase_order_sent
from kernel.services.purchase_orders import purchase_order_read, purchase_order_sign
from marketplace.models import Seller

_BATCH = 200
_NOT_KEPT = "It is written as it is sent, and not kept. The order's page can print it."


def purchase_orders_queue() -> None:
    """One delivery for each issue, and none for the sandbox, which reaches no real supplier."""
    unqueued = Fulfilment.objects.filter(queued=False).select_related("order__seller__account")
    for fulfilment in unqueued.order_by("id")[:_BATCH]:
        order = fulfilment.order
        with transaction.atomic():
            if purchase_order_queued(fulfilment) and not order.sandbox:
                _withdraw(Q(order=order))
                if lane := _lane(order.seller):
                    _delivery(fulfilment, lane).save(force_insert=True)
    has_ended = ~Q(order__fulfilment__state__in=Fulfilment.OPEN)
    _withdraw(has_ended | Q(order__refunded=F("order__total")))


def purchase_order_written(delivery: Delivery) -> Delivery:
    """A copy to send, and never to save."""
    order = _order_of(delivery)
    if _lane(order.seller) != delivery.lane:
        message = "The seller is no longer reached this way: send it again from the order's page."
        raise NotDeliveredError(message, gone=True)
    delivery.to = _recipient(order.seller, delivery.lane)
    written = copy(delivery)
    try:
        if delivery.lane == MAIL:
            purchase = purchase_order_read(order.fulfilment)
            written.subject = " ".join(f"{delivery.subject} from {purchase.buyer}".split())
            written.body = render_to_string("mail/purchase_order.txt", {"purchase": purchase})
        else:
            written.to = order.seller.endpoint
            written.body = json.dumps({"purchase_order": purchase_order_sign(order.fulfilment)})
    except (KavachError, LookupError, *UNREADABLE):
        raise NotDeliveredError("The order cannot be read. Replay it to see why.") from None
    return written


def purchase_order_delivered(delivery: Delivery) -> None:
    order_id, _, issue = delivery.id.rpartition(".")
    purchase_order_sent(order_id=order_id, issue=int(issue), to=delivery.to)


def _order_of(delivery: Delivery) -> Order:
    whole = Order.objects.select_related("fulfilment", "seller__account")
    return whole.get(pk=delivery.id.rpartition(".")[0])


def _lane(seller: Seller) -> str:
    terms = seller.account.terms
    if terms.order_messages and seller.endpoint:
        return f"{SELLER_LANE}{seller.id}"[:64]
    return MAIL if terms.email else ""


def _recipient(seller: Seller, lane: str) -> str:
    return seller.account.terms.email if lane == MAIL else f"the service of {seller.id}"


def _delivery(fulfilment: Fulfilment, lane: str) -> Delivery:
    now = clock.now()
    return Delivery(
        id=f"{fulfilment.order_id}.{fulfilment.issue}",
        event=PURCHASE_ORDER,
        order_id=fulfilment.order_id,
        lane=lane,
        to=_recipient(fulfilment.order.seller, lane),
        subject=f"Purchase order {fulfilment.number}{' (copy)' * (fulfilment.issue > 1)}",
        body=_NOT_KEPT,
        due_at=now,
        scheduled_at=now,
        created_at=now,
    )


def _withdraw(which: Q) -> None:
    Delivery.objects.filter(which, event=PURCHASE_ORDER).withdraw()
