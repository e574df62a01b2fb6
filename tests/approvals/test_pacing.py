"""Cancelling and reordering is allowed, and reaches people only so often."""

from datetime import timedelta

import pytest

from approvals.models import MAIL, Delivery, Webhook
from approvals.notify.lanes import due
from approvals.notify.manage import webhook_set
from approvals.notify.notices import notices_drain
from kernel.orders.waiting import order_cancel
from tests.support import cast


@pytest.fixture
def chat(bot, hooks, settings):
    settings.EMAIL_HOST = "127.0.0.1"  # nothing is sent: the messages stay queued
    return webhook_set(actor=cast.owner(), name="Chat", url=hooks.url, format=Webhook.Format.SLACK)


def request(bot):
    order = bot.buy(cast.product(price=1_500_00))
    assert order.waiting
    notices_drain()
    return order


def cancel_and_reorder(bot, rounds):
    for _ in range(rounds):
        order_cancel(agent=bot.agent, order_id=request(bot).id)
        notices_drain()


def told(order):
    return sorted(due().filter(order=order).values_list("lane", "event"))


def test_people_hear_of_five_rounds_and_programs_of_all(bot, chat, webhook):
    cancel_and_reorder(bot, 8)
    queued = [Delivery.objects.filter(lane=each).count() for each in (MAIL, chat.id, webhook.id)]
    assert queued == [5 * 2, 5 * 2, 8 * 2]
    assert (MAIL, "approval.requested") in told(request(cast.buyer("other")))


def test_a_request_that_lasts_an_hour_or_is_answered_is_told(bot, chat, calendar):
    cancel_and_reorder(bot, 5)
    lasting, answered = request(bot), request(bot)
    assert told(lasting) == []
    cast.approve(answered, cast.approver("ana"))
    notices_drain()

    calendar.shift(timedelta(hours=1))
    assert told(lasting) == [(MAIL, "approval.requested"), (chat.id, "approval.requested")]
    assert told(answered) == [(MAIL, "order.settled"), (chat.id, "order.settled")]
    assert len(told(request(bot))) == 2
