from datetime import timedelta

import time_machine

from approvals.models import Delivery
from approvals.notify.notices import notices_drain
from kernel import clock
from kernel.orders.waiting import order_cancel
from kernel.services.audit import order_replay
from tests.support import cast


def test_cancelling_and_reordering_reaches_approvers_only_so_often(db, settings):
    settings.EMAIL_HOST = "127.0.0.1"  # nothing is sent: the messages stay queued
    cast.approver()
    bot, desk = cast.buyer(), cast.product("Desk", 1_500_00)
    orders = []
    for _ in range(8):
        orders.append(bot.buy(desk))
        notices_drain()
        if orders[-1].waiting:
            order_cancel(agent=bot.agent, order_id=orders[-1].id)
            notices_drain()

    assert list(map(cast.broken, orders[5:])) == [[("GR-11", "cancellations_per_hour")]] * 3
    assert Delivery.objects.count() == 5 * 2
    assert order_replay(orders[-1].id).problems == ()
    assert bot.buy(cast.product()).state == "SETTLED"
    assert cast.buyer("other").buy(desk).waiting
    with time_machine.travel(clock.now() + timedelta(minutes=61)):
        assert bot.buy(desk).waiting
