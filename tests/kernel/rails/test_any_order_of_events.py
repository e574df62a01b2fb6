"""Whatever happens, in whatever order, there is one settlement or none and no money is stray."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from kernel.errors import ConflictError
from kernel.models import Order, State
from tests.support import razorpay_standin as faults
from tests.support.razorpay_account import ApiError

FAULTS = [faults.REQUEST_LOST, faults.REPLY_LOST, faults.HTML_504, faults.REPEATED]
CALLS = ["create", "list", "payments", "fetch", "capture", "refund", "refunds"]


class Mishaps:
    """The things that can happen to one order."""

    def __init__(self, shop, standin, chance):
        self.shop, self.standin, self.account, self.chance = shop, standin, standin.account, chance
        self.account.repeated_receipt = chance.choice(["reject", "duplicate", "same"])
        self.account.always_captures = chance.random() < 0.5
        self.confirmations = []
        if chance.random() < 0.3:
            standin.spoil("create", chance.choice(FAULTS))
        self.order = shop.order()

    def happen(self):
        events = [self.pay, self.confirm, self.webhook, self.fault, self.shop.sweep] * 3
        events += [self.bank_answers_late, self.bank_answers_late, self.time_passes, self.refund]
        for event in self.chance.sample(events, len(events)):
            event()
            self.order.refresh_from_db()

    def pay(self):
        outcome = self.chance.choice(["authorized", "failed", "failed"])
        with suppress(ApiError):  # nothing to pay yet, or paid already
            self.confirmations.append(self.account.pay(self.order.rail_reference, outcome))

    def confirm(self):
        if self.confirmations:
            response = self.shop.confirm(self.chance.choice(self.confirmations))
            assert response.status_code in (200, 202, 402)

    def webhook(self):
        if self.account.webhooks:
            assert self.shop.deliver(self.chance.choice(self.account.webhooks)).status_code == 200

    def fault(self):
        self.standin.spoil(self.chance.choice(CALLS), self.chance.choice(FAULTS))

    def bank_answers_late(self):
        failed = [each for each in self.account.payments.values() if each["status"] == "failed"]
        if failed:
            self.account.authorize(self.chance.choice(failed)["id"])

    def time_passes(self):
        self.shop.wait(minutes=self.chance.choice([1, 90]))

    def refund(self):
        with suppress(ConflictError):  # not settled
            self.shop.refund(self.order, amount=1000)


@pytest.mark.parametrize("seed", range(10))
def test_shuffled_events_end_with_one_settlement_or_none(shop, standin, account, seed):
    Mishaps(shop, standin, random.Random(seed)).happen()
    standin.recover()
    shop.wait(hours=7)
    shop.sweep()
    order = Order.objects.get()
    settled = order.state == State.SETTLED
    assert order.final
    assert order.entries.filter(kind="payment").count() == settled
    assert account.kept() == (order.total - order.refunded if settled else 0)


@pytest.mark.parametrize("always_captures", [False, True])
def test_callback_webhook_and_sweep_at_once_settle_once(shop, account, always_captures):
    account.always_captures = always_captures
    order = shop.order()
    confirmation = account.pay(order.rail_reference)
    together = threading.Barrier(4)

    def arrive(message):
        together.wait(30)
        return message()

    messages = [
        lambda: shop.confirm(confirmation).status_code,
        lambda: shop.confirm(confirmation).status_code,
        lambda: shop.deliver(account.webhooks[0]).status_code,
        shop.sweep,
    ]
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(shop.in_own_connection(arrive), messages))
    assert outcomes[:3] == [200, 200, 200]
    assert shop.events(order).filter(action="order.settled").count() == 1
    assert (account.kept(), shop.attention()) == (shop.price, [])
