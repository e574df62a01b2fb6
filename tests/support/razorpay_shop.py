"""A rupee wallet on the Razorpay rail, and everything that a test does to its orders."""

from datetime import timedelta
from itertools import count

from django.db import connection
from django.test import Client

from kavach_site.tasks import ask_rails
from kernel.models import Event, LedgerEntry, Wallet
from kernel.orders.refunds import order_refund
from kernel.rails.attention import incident_act, needs_attention
from kernel.services.freezes import freeze_set
from kernel.services.mandates import mandate_revoke
from tests.support import cast
from tests.support.books import assert_books_agree

POLICY = '[review]\nunreviewed_per_day = "10000.00"'


class Shop:
    price = 15_000
    opening = 1_000_000

    def __init__(self, standin, traveller):
        self._standin, self._traveller = standin, traveller
        self._keys, self._client = count(), Client()
        self.add_wallet("main", "INR")
        self.buyer = cast.buyer()

    def add_wallet(self, wallet_id, currency):
        cast.wallet(wallet_id, self.opening, currency=currency, rail="razorpay", policy=POLICY)

    # The agent

    def order(self, price=None, overcharge=0):
        quote = self._quote(price)
        cart = quote.cart.model_copy(update={"total": quote.cart.total + overcharge})
        return self.buyer.order(quote, cart)

    def large_order(self):
        return self.order(price=200_000)

    def paid_order(self):
        order = self.order()
        assert self.confirm(self._standin.account.pay(order.rail_reference)).status_code == 200
        order.refresh_from_db()
        return order

    def post_order(self, price=None):
        quote = self._quote(price)
        headers = self.buyer.headers | {"Idempotency-Key": f"post-{next(self._keys)}"}
        self._last_post = ({"quote_id": quote.id, **quote.cart.model_dump(mode="json")}, headers)
        return self.repeat_last_post()

    def repeat_last_post(self):
        return self._post("/v1/orders", *self._last_post)

    def get_order(self, order):
        return self._client.get(f"/v1/orders/{order.id}", headers=self.buyer.headers).json()

    def _post(self, path, body, headers=None):
        return self._client.post(path, body, "application/json", headers=headers)

    def _quote(self, price):
        return self.buyer.quote(cast.product(price=price or self.price, currency="INR", stock=5))

    # Messages, and time

    def confirm(self, confirmation):
        return self._post("/v1/checkout/confirm", confirmation)

    def deliver(self, webhook):
        return self._client.generic(
            "POST",
            "/v1/webhooks/razorpay",
            webhook.body,
            "application/json",
            headers=webhook.headers,
        )

    def sweep(self):
        ask_rails()

    def wait(self, **duration):
        self._traveller.shift(timedelta(**duration))

    def in_own_connection(self, work):
        """For `work` that another thread runs."""

        def run(*args):
            try:
                return work(*args)
            finally:
                connection.close()

        return run

    # Staff

    def answer(self, order, *, approved):
        (cast.approve if approved else cast.deny)(order)

    def stop(self, what):
        if what == "revoke":
            mandate_revoke(actor=cast.owner(), mandate_id=self.buyer.mandate.id)
            return
        target = {"all": "", "wallet": "main", "agent": "bot", "seller": "shop"}[what]
        freeze_set(actor=cast.operator(), scope=what, target_id=target, frozen=True, reason="Drill")

    def refund(self, order, **options):
        return order_refund(actor=cast.operator(), order_id=order.id, reason="Damaged", **options)

    def act(self, action, *, actor=None, reason=""):
        incident_id = needs_attention()[0].id
        incident_act(
            actor=actor or cast.operator(), incident_id=incident_id, action=action, reason=reason
        )

    # What can be seen

    def state(self, order):
        order.refresh_from_db()
        return order.state

    def funds(self):
        """Balance and held."""
        return Wallet.objects.values_list("balance", "held").get(pk="main")

    def events(self, order):
        return Event.objects.filter(chain=f"order:{order.id}")

    def attention(self):
        return [item.kind for item in needs_attention()]

    def check_books(self):
        """Every order replays, and the ledger's rail accounts hold what Razorpay does."""
        assert_books_agree()
        booked = sum(
            entry.amount * (entry.credit.startswith("rail:") - entry.debit.startswith("rail:"))
            for entry in LedgerEntry.objects.all()
        )
        account = self._standin.account
        on_its_way = sum(r["amount"] for r in account.refunds.values() if r["status"] == "pending")
        assert booked == account.kept() + on_its_way
