"""Drives the kernel through random histories, beside a model that keeps its own books."""

from contextlib import ExitStack, suppress
from datetime import timedelta

import pytest
import time_machine
from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from kernel import clock
from kernel.errors import ConflictError, ForbiddenError, InvalidError
from kernel.models import LedgerEntry, Mandate, Order, Wallet
from kernel.orders.refunds import order_refund
from kernel.orders.sweep import orders_sweep
from kernel.orders.waiting import order_cancel
from kernel.services.freezes import freeze_set
from kernel.services.mandates import mandate_revoke
from kernel.services.wallets import wallet_fund
from kernel.terms import Cart
from marketplace.models import Product
from tests.support import cast
from tests.support.books import assert_books_agree

FUNDS, BUDGET, STOCK, THRESHOLD = 3_000, 2_500, 4, 500
POLICY = """
[review]
unreviewed_per_day = "8.00"
repeat_window = "0s"
denial_window = "1h"
[[review.tiers]]
above = "5.00"
"""
any_index = st.integers(0, 99)
reached = set()


class Kernel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.cleanup.enter_context(transaction.atomic())
        self.time = self.cleanup.enter_context(time_machine.travel(clock.now()))
        cast.wallet(funds=FUNDS, policy=POLICY)
        self.buyers = [cast.buyer(name, budget=BUDGET) for name in ("first", "second")]
        self.items = [cast.product(price=price, stock=STOCK) for price in (150, 400, 700)]
        self.funded, self.frozen, self.revoked = FUNDS, False, set()
        self.quotes, self.approved = [], set()

    def teardown(self):
        with self.cleanup:
            try:
                reached.update(Order.objects.values_list("state", flat=True))
                assert_books_agree()
            finally:
                transaction.set_rollback(True)

    def pick(self, index, state):
        orders = list(Order.objects.filter(state=state).order_by("id"))
        return orders[index % len(orders)] if orders else None

    def submit(self, buyer, quote, cart=None):
        order = buyer.order(quote, cart)
        if self.frozen or buyer.mandate.id in self.revoked or cart:
            assert order.state == "REFUSED"

    @rule(who=any_index, what=any_index, units=st.integers(1, 3), switched=st.booleans())
    def buy(self, who, what, units, switched):
        buyer = self.buyers[who % 2]
        with suppress(ForbiddenError):
            quote = buyer.quote(self.items[what % 3], units)
            self.quotes.append((buyer, quote))
            if switched:
                self.submit(buyer, quote, Cart.of(*quote.cart.lines, currency="USD", shipping=1))
            self.submit(buyer, quote)

    @precondition(lambda self: self.quotes)
    @rule(index=any_index)
    def reuse_a_quote(self, index):
        self.submit(*self.quotes[index % len(self.quotes)])

    @precondition(lambda self: self.quotes)
    @rule(index=any_index, how=st.sampled_from(["approve", "approve", "deny", "cancel"]))
    def answer(self, index, how):
        if order := self.pick(index, "AWAITING_APPROVAL"):
            with suppress(ConflictError):
                if how == "cancel":
                    order_cancel(agent=order.agent, order_id=order.id)
                elif how == "deny":
                    cast.deny(order)
                else:
                    cast.approve(order)
                    assert clock.now() < order.deadline + timedelta(seconds=5)
                    self.approved.add(order.id)

    @precondition(lambda self: self.quotes)
    @rule(index=any_index, amount=st.integers(1, 800))
    def refund(self, index, amount):
        if order := self.pick(index, "SETTLED"):
            with suppress(ConflictError, InvalidError):
                order_refund(
                    actor=cast.operator(), order_id=order.id, amount=amount, reason="Broke"
                )

    @rule(amount=st.integers(1, 1_000))
    def fund(self, amount):
        wallet_fund(actor=cast.owner(), wallet_id="main", amount=amount)
        self.funded += amount

    @precondition(lambda self: self.quotes)
    @rule(hours=st.sampled_from([1, 25, 49]), sweep=st.booleans())
    def time_passes(self, hours, sweep):
        self.time.shift(timedelta(hours=hours))
        if sweep:
            orders_sweep()

    @precondition(lambda self: len(self.quotes) > 2)
    @rule(revoke=st.booleans())
    def stop_or_resume(self, revoke):
        if revoke:
            mandate = self.buyers[0].mandate
            self.revoked.add(mandate_revoke(actor=cast.owner(), mandate_id=mandate.id).id)
        else:
            self.frozen = not self.frozen
            freeze_set(actor=cast.operator(), scope="all", frozen=self.frozen, reason="Drill")

    @invariant()
    def money_is_conserved_and_nothing_is_overspent_or_oversold(self):
        orders = list(Order.objects.all())
        paid = [order for order in orders if order.state == "SETTLED"]
        waiting = [order for order in orders if order.waiting]
        wallet = Wallet.objects.get()
        assert wallet.balance == self.funded - sum(o.total - o.refunded for o in paid)
        assert wallet.held == sum(order.total for order in waiting) <= wallet.balance
        assert LedgerEntry.objects.filter(kind="payment").count() == len(paid)
        assert len({order.quote_id for order in paid}) == len(paid)
        assert all(order.total <= THRESHOLD or order.id in self.approved for order in paid)
        for mandate in Mandate.objects.all():
            assert mandate.spent == sum(o.total for o in paid if o.mandate_id == mandate.id)
            assert mandate.spent + mandate.held <= BUDGET
        for product in Product.objects.all():
            sold, held = (
                sum(order.cart.quantities().get(product.id, 0) for order in group)
                for group in (paid, waiting)
            )
            assert (product.stock, product.reserved) == (STOCK - sold, held)
            assert sold + held <= STOCK


@pytest.mark.slow
def test_no_history_breaks_the_books():
    run_state_machine_as_test(
        Kernel,
        settings=settings(
            max_examples=20,
            stateful_step_count=30,
            derandomize=True,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert {"SETTLED", "REFUSED", "AWAITING_APPROVAL"} < reached
