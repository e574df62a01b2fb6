"""One order with damaged books keeps no other waiting."""

from datetime import timedelta

import pytest

from kernel import clock
from kernel.errors import ConflictError
from kernel.models import Hold, Order
from kernel.orders.sweep import orders_sweep
from kernel.orders.waiting import order_cancel
from kernel.services.freezes import freeze_set
from kernel.services.mandates import mandate_revoke
from kernel.services.sellers import seller_update
from tests.support import cast

pytestmark = pytest.mark.django_db

STOPS = {
    "freeze": lambda bot: freeze_set(actor=cast.operator(), scope="all", frozen=True, reason="Hm"),
    "revoke": lambda bot: mandate_revoke(actor=cast.owner(), mandate_id=bot.mandate.id),
    "payee": lambda bot: seller_update(actor=cast.owner(), seller_id="shop", payee="another"),
}


@pytest.fixture
def bot(db):
    return cast.buyer()


@pytest.fixture
def damaged(bot):
    """It is first in line, and a healthy order waits behind it."""
    damaged, _ = (bot.buy(cast.product(price=150_000)) for _ in range(2))
    hold = Hold.objects.filter(order=damaged)
    hold.update(status=Hold.Status.RELEASED)
    yield damaged
    hold.update(status=Hold.Status.OPEN)


def states():
    return list(Order.objects.order_by("deadline", "id").values_list("state", flat=True))


@pytest.mark.parametrize("stop", STOPS)
def test_a_stop_gets_past_it_and_names_it(bot, damaged, stop, caplog):
    STOPS[stop](bot)
    assert states() == ["AWAITING_APPROVAL", "REFUSED"]
    assert damaged.id in caplog.text


def test_the_sweep_gets_past_it_and_then_fails(damaged, time_machine):
    time_machine.move_to(clock.now() + timedelta(hours=49))
    with pytest.raises(ConflictError, match=damaged.id):
        orders_sweep()
    assert states() == ["AWAITING_APPROVAL", "EXPIRED"]


def test_answering_or_cancelling_it_says_that_it_is_damaged(bot, damaged):
    with pytest.raises(ConflictError, match="replay the order"):
        cast.approve(damaged)
    with pytest.raises(ConflictError, match="replay the order"):
        order_cancel(agent=bot.agent, order_id=damaged.id)
