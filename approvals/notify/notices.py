"""From the kernel's outbox to ours. A notice is deleted in the transaction that passes it on."""

from django.db import transaction

from approvals.broadcast import broadcaster
from approvals.cards.drawing import cards_of
from approvals.models import Delivery, Topic
from approvals.notify import news
from approvals.notify.alerts import staff_alert
from approvals.notify.messages import active_webhooks, listening
from kernel.models import Notice, Order

_BATCH = 200


def notices_drain() -> None:
    while Notice.objects.exists() and _drain_batch() == _BATCH:
        pass


@transaction.atomic
def _drain_batch() -> int:
    # A rival worker waits here. If it skipped ahead, an outcome could overtake its request.
    oldest = Notice.objects.select_for_update(of=["self"]).order_by("id")
    notices = list(oldest.values_list("id", "order_id", "kind", "order__digest")[:_BATCH])
    webhooks = active_webhooks()
    # Most orders never meet a person, and unless a webhook wants them they are not even read.
    everything = bool(listening(webhooks, Topic.ORDERS))
    wanted = {order_id for _, order_id, _, digest in notices if digest or everything}
    cards = {card.order.id: card for card in cards_of(Order.objects.filter(pk__in=wanted))}
    unasked: list[Delivery] = []
    for _, order_id, kind, digest in notices:
        if order_id in wanted and order_id not in cards:
            _alert_unreadable(order_id)
        elif digest:
            # At once, since whom the next notice is mailed to depends on who has this one.
            Delivery.objects.bulk_create(news.BY_KIND[kind](cards[order_id], webhooks))
        elif everything and kind == Notice.Kind.ENDED:
            unasked += news.ended(cards[order_id], webhooks)
    Delivery.objects.bulk_create(unasked)
    Notice.objects.filter(pk__in=[notice[0] for notice in notices]).delete()
    if any(digest for *_, digest in notices):
        transaction.on_commit(broadcaster.send)
    return len(notices)


def _alert_unreadable(order_id: str) -> None:
    staff_alert(
        key=f"unreadable:{order_id}",
        subject=f"The record of order {order_id} cannot be read",
        text="Mail and webhooks about it are not sent. Run `kavach audit verify`.",
    )
