from django.db import transaction

from approvals.cards.drawing import cards_of
from approvals.models import Delivery, Said
from approvals.notify import news
from approvals.notify.messages import all_webhooks, first_time, said_key
from kernel import clock
from kernel.orders.waiting import waiting_orders


def reminders_queue() -> None:
    """One for each request, once three quarters of its time have gone."""
    now = clock.now()
    running = waiting_orders().filter(deadline__gt=now)
    due = {
        said_key(f"reminder:{id}"): id
        for id, asked_at, deadline in running.values_list("id", "created_at", "deadline")
        if deadline and deadline - now <= (deadline - asked_at) / 4
    }
    if not due:
        return
    said = set(Said.objects.filter(key__in=due).values_list("key", flat=True))
    for card in cards_of(running.filter(pk__in=[due[key] for key in due.keys() - said])):
        with transaction.atomic():
            if first_time(f"reminder:{card.order.id}"):
                Delivery.objects.bulk_create(news.reminder(card, all_webhooks()))
