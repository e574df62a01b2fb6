"""From the kernel's outbox to ours. A notice is deleted in the transaction that passes it on."""

from django.db import transaction

from approvals.broadcast import broadcaster
from approvals.cards.card import Card
from approvals.cards.drawing import cards_of
from approvals.models import Delivery, Topic, Webhook
from approvals.notify import news
from approvals.notify.alerts import staff_alert
from approvals.notify.messages import all_webhooks, listening
from approvals.notify.pacing import paced
from approvals.notify.shops import alert_on_shop_order
from kernel.models import Notice, Order
from kernel.orders.products import UnreadableOrderError, products_prefetch

_BATCH = 200


def notices_drain() -> None:
    while Notice.objects.exists() and _drain_batch() == _BATCH:
        pass


@transaction.atomic
def _drain_batch() -> int:
    # A rival worker waits here. If it skipped ahead, an outcome could overtake its request.
    oldest = Notice.objects.select_for_update(of=["self"]).order_by("id")
    marks = (
        "order__digest",
        "order__refunded",
        "order__purchase_order",
        "order__quote__url",
        "order__payout_state",
    )
    notices = list(oldest.values_list("id", "order_id", "kind", *marks)[:_BATCH])
    webhooks = all_webhooks()
    # Most orders never meet a person, and unless a webhook wants them they are not even read.
    everything = bool(listening(webhooks, Topic.ORDERS))
    wanted = [
        (order_id, kind)
        for _, order_id, kind, *has_more in notices
        if any(has_more) or (everything and kind == Notice.Kind.ENDED)
    ]
    orders = Order.objects.filter(pk__in={order_id for order_id, _ in wanted})
    cards = {card.order.id: card for card in cards_of(orders)}
    products_prefetch(card.order for card in cards.values())
    for order_id, kind in wanted:
        try:
            # At once, since whom the next notice is mailed to depends on who has this one.
            Delivery.objects.bulk_create(_news(cards.get(order_id), kind, webhooks))
            Delivery.objects.bulk_create(news.fulfilment_steps(cards[order_id], webhooks))
            Delivery.objects.bulk_create(news.payout_steps(cards[order_id], webhooks))
            alert_on_shop_order(cards[order_id])
        except UnreadableOrderError:
            _alert_unreadable(order_id)
    Notice.objects.filter(pk__in=[notice[0] for notice in notices]).delete()
    if any(card.order.digest for card in cards.values()):
        transaction.on_commit(broadcaster.send)
    return len(notices)


def _news(card: Card | None, kind: str, webhooks: list[Webhook]) -> list[Delivery]:
    if card is None:
        raise UnreadableOrderError
    if card.order.refunded and kind == Notice.Kind.CHANGED:
        return news.refunded(card, webhooks)
    if card.order.digest or kind == Notice.Kind.ENDED:
        return paced(card.order, news.BY_KIND[kind](card, webhooks), webhooks)
    return []


def _alert_unreadable(order_id: str) -> None:
    staff_alert(
        key=f"unreadable:{order_id}",
        subject=f"The record of order {order_id} cannot be read",
        text="Mail and webhooks about it are not sent. Replay the order to see why.",
    )
