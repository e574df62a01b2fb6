from datetime import timedelta

import pytest
import time_machine
from celery import current_app
from django.test import Client

from kernel import clock
from kernel.models import LedgerEntry, Mandate, Order, Wallet
from kernel.orders.describe import order_view
from kernel.rails.attention import needs_attention
from kernel.rails.stripe.reconcile import cards_sweep
from tests.support import cast, shops
from tests.support.books import assert_books_agree
from tests.support.stripe_issuing import StandIn

FUNDS = 1_000_000


@pytest.fixture(scope="session")
def _stripe_server():
    with StandIn() as server:
        yield server


@pytest.fixture(autouse=True)
def standin(_stripe_server, settings):
    """Always on, so that no test here can reach any Stripe but this one."""
    _stripe_server.reset()
    for name, value in _stripe_server.settings.items():
        setattr(settings, name, value)
    return _stripe_server


@pytest.fixture
def stripe(standin):
    return standin.issuing


class Company:
    """One agent on a card wallet."""

    def __init__(self, traveller):
        self.traveller = traveller
        cast.wallet(funds=FUNDS, rail="card")
        self.bot = cast.buyer(any_merchant=True)

    def order(self, *terms, **more):
        """An allowed order, by default for 80.00 USD."""
        return Order.objects.get(pk=shops.allowed(self.bot, *terms, **more).id)

    def webhook(self, body, signature):
        headers = {"Stripe-Signature": signature}
        return Client().post("/v1/webhooks/stripe", body, "application/json", headers=headers)

    def fetch_card(self, order, bot=None):
        return Client().get(f"/v1/orders/{order.id}/card", headers=(bot or self.bot).headers)

    def sweep(self, **later):
        self.traveller.shift(timedelta(**later))
        cards_sweep()

    def view(self, order):
        return order_view(Order.objects.get(pk=order.id))

    def money(self):
        """What the wallet has spent, and what it holds."""
        wallet = Wallet.objects.get(pk="main")
        assert wallet.held == Mandate.objects.get(pk=self.bot.mandate.id).held
        return FUNDS - wallet.balance, wallet.held

    def unallowed(self):
        entries, account = LedgerEntry.objects.all(), "unallowed:main"
        taken = sum(each.amount for each in entries if each.debit == account)
        return taken - sum(each.amount for each in entries if each.credit == account)

    def incidents(self):
        return [each.kind for each in needs_attention()]


@pytest.fixture
def company(transactional_db, stripe, monkeypatch):
    """Stripe asks it about each authorization. A task that is queued runs at once."""
    from kavach_site import tasks

    monkeypatch.setattr(current_app, "send_task", lambda name, args, **_: tasks.ask_card(*args))
    monkeypatch.setattr("kavach_site.api.cards.DECIDE_SECONDS", 60)  # whatever the machine's load
    with time_machine.travel(clock.now()) as traveller:
        company = Company(traveller)
        stripe.webhook = company.webhook
        yield company
        assert_books_agree()
