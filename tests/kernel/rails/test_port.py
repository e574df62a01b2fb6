"""A second rail, with no payer and no page, beside Razorpay."""

import subprocess
import sys

import pytest

from kernel import clock
from kernel.access import SYSTEM
from kernel.models import Order, RailIncident, RailOrder, State
from kernel.orders import rails
from kernel.orders.change import changing
from kernel.rails.attention import needs_attention
from kernel.rails.base import Adapter
from kernel.rails.incidents import incident_raise
from kernel.rails.installed import ADAPTERS
from tests.support import cast


class Courier(Adapter):
    """It takes an order, and then cannot be reached."""

    name = "courier"

    def check(self, *, currency, amount=None):
        pass

    def send(self, order_id):
        with changing(order_id, SYSTEM) as change:
            RailOrder.objects.create(order=change.order, pay_by=change.now, ask_at=change.now)

    def reconcile(self, order_id):
        with changing(order_id, SYSTEM) as change:
            incident_raise(change, RailIncident.Kind.UNANSWERED, "No word from the courier.")
            change.save()

    def sweep(self):
        for order in Order.objects.filter(rail=self.name, state=State.AUTHORIZED):
            self.reconcile(order.id)


@pytest.fixture
def couriered(shop, monkeypatch):
    for registry in (ADAPTERS, rails._rails):
        monkeypatch.setitem(registry, "courier", Courier())
    cast.wallet("other", rail="courier")
    bot = cast.buyer("runner", wallet_id="other")
    return bot.order(bot.quote(cast.product()))


def test_each_rail_sweeps_its_own_orders_and_shares_the_operators_actions(shop, standin, couriered):
    assert (couriered.state, couriered.rail_order.ask_at <= clock.now()) == (State.AUTHORIZED, True)
    shop.sweep()
    assert standin.requests == []
    assert [each.actions for each in needs_attention()] == [("ask_again", "release")]
    shop.act("release", reason="Lost")
    assert (shop.state(couriered), shop.attention()) == (State.EXPIRED, [])


@pytest.mark.parametrize("broken", ["courier", "razorpay"])
def test_a_rail_that_crashes_keeps_no_other_from_its_sweep(shop, couriered, monkeypatch, broken):
    swept = []
    for name, adapter in ADAPTERS.items():
        sweep = (lambda: 1 / 0) if name == broken else (lambda: swept.append(True))
        monkeypatch.setattr(adapter, "sweep", sweep)
    with pytest.raises(ZeroDivisionError):
        shop.sweep()
    assert len(swept) == len(ADAPTERS) - 1


def test_no_sdk_is_imported_until_its_rail_is_used():
    source = (
        "import django, sys; django.setup(); import kavach_site.tasks, kavach_site.urls;"
        "sys.exit('razorpay' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", source], check=True)
