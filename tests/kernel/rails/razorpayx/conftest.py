from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test import Client

from kavach_site.tasks import ask_rails
from kernel import clock
from kernel.models import LedgerEntry
from kernel.orders.payout_view import payout_view
from kernel.rails.razorpay import gateway
from kernel.services import payouts, reconciliation
from kernel.services.freezes import freeze_set
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.paying import paying_buyer, set_account
from tests.support.razorpayx_account import NUMBER


class Company:
    """A rupee wallet that pays one supplier by RazorpayX."""

    def __init__(self, standin, traveller):
        self._standin, self._traveller = standin, traveller
        self.buyer = paying_buyer("razorpayx", currency="INR", from_account=NUMBER)
        self.item = cast.product(price=10_000, currency="INR")
        set_account(account_number="765432123456789", ifsc="HDFC0000053")

    def buy(self, key=None, quantity=1):
        order = self.buyer.order(self.buyer.quote(self.item, quantity), key=key)
        return order if order.final else cast.approve(order)

    def sweep(self, **after):
        self._traveller.shift(timedelta(**after or {"minutes": 1}))
        ask_rails()

    def finish(self, order):
        """Let all that is under way succeed, and give the payout's state."""
        self.sweep(minutes=6)
        self._standin.x.process_all()
        self.sweep(minutes=6)
        return self.payout(order).state

    def payout(self, order):
        return payout_view(payouts.payout_get(order.id))

    def act(self, service, order, **arguments):
        return service(actor=cast.operator(), payout_id=order.id, **arguments)

    def reconcile(self):
        return reconciliation.payouts_reconcile(actor=cast.operator(), wallet_id="main")

    def freeze(self, frozen):
        freeze_set(actor=cast.operator(), scope="all", target_id="", frozen=frozen, reason="Drill")

    def deliver(self, webhook):
        route = "/v1/webhooks/razorpay"
        return Client().post(route, webhook.body, "application/json", headers=webhook.headers)

    def balance(self, account):
        entries = LedgerEntry.objects.all()
        return sum(e.amount * ((e.credit == account) - (e.debit == account)) for e in entries)


@pytest.fixture
def x(standin):
    return standin.x


@pytest.fixture
def company(transactional_db, standin, monkeypatch):
    request = gateway._Session.request

    def outside_any_transaction(*args, **options):
        assert not connection.in_atomic_block
        return request(*args, **options)

    monkeypatch.setattr(gateway._Session, "request", outside_any_transaction)
    with time_machine.travel(clock.now()) as traveller:
        yield Company(standin, traveller)
        assert_books_agree()
