"""An allowed order waits for an operator, and settles for what the shop took."""

from datetime import timedelta

import pytest
import time_machine

from kernel import clock
from kernel.access import Actor
from kernel.errors import KavachError
from kernel.formats import jws
from kernel.formats.claims import ReceiptClaims
from kernel.models import LedgerEntry, Mandate, Order, Payout, State, Wallet
from kernel.orders.at_shop import PAY_WINDOW, orders_to_pay
from kernel.orders.change import changing
from kernel.orders.describe import order_view
from kernel.orders.refunds import order_refund
from kernel.orders.sweep import orders_sweep
from kernel.rails.attention import incident_act, needs_attention, open_incidents
from kernel.rails.by_hand import order_hand_over, order_release
from kernel.rails.unallowed import unallowed_charge_recover
from kernel.services.audit import audit_verify, order_replay
from kernel.services.payout_methods import wallet_set_payouts
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.shops import PAGE, allowed, claim, record

pytestmark = pytest.mark.django_db


@pytest.fixture
def bot():
    return cast.buyer(any_merchant=True)


def refusal(call, *args, **kwargs):
    with pytest.raises(KavachError) as raised:
        call(*args, **kwargs)
    return raised.value.code


def spent_and_held():
    wallet, mandate = Wallet.objects.get(), Mandate.objects.get()
    assert (1_000_000 - wallet.balance, wallet.held) == (mandate.spent, mandate.held)
    return mandate.spent, mandate.held


def balance(account):
    entries = LedgerEntry.objects.all()
    credited = sum(each.amount for each in entries if each.credit == account)
    return credited - sum(each.amount for each in entries if each.debit == account)


def test_it_settles_for_what_was_charged_and_owes_nobody(bot):
    wallet_set_payouts(actor=cast.owner(), wallet_id="main", method="external")
    order = allowed(bot)
    assert (order_view(order).next, spent_and_held()) == ("wait", (0, 8_000))
    assert list(orders_to_pay()) == [order]
    assert order_hand_over(actor=cast.operator(), order_id=order.id) == PAGE
    record(order, 7_500)
    view = order_view(record(order, 7_500))
    assert (view.state, view.total, view.charged) == (State.SETTLED, 8_000, 7_500)
    assert view.summary == "Paid 75.00 USD to paperco.example."
    assert jws.read(view.receipt, ReceiptClaims).total == 7_500
    assert spent_and_held() == (7_500, 0)
    assert (view.purchase_order, Payout.objects.count()) == (None, 0)
    assert balance("payee:paperco.example") == 0
    assert refusal(record, order, 7_000) == "reference_reused"
    refund = {"actor": cast.operator(), "order_id": order.id, "reason": "Returned"}
    assert refusal(order_refund, **refund, amount=7_501) == "refund_too_large"
    assert order_refund(**refund).refunded == 7_500
    assert_books_agree()


def test_only_what_was_charged_counts_as_spent_without_review(bot):
    record(allowed(bot))
    record(allowed(bot, "Stapler"), 5_000)
    assert Wallet.objects.get().unreviewed == 5_000
    assert_books_agree()
    with time_machine.travel(clock.now() + timedelta(days=2)):
        orders_sweep()
    assert Wallet.objects.get().unreviewed == 0


def test_only_an_operator_records_and_only_an_allowed_outside_order(bot):
    assert refusal(record, bot.order(claim(bot)), overcharged=True) == "not_payable"
    assert refusal(record, bot.buy(cast.product())) == "not_paid_by_hand"
    order = allowed(bot, "Stapler")
    with pytest.raises(KavachError) as raised:
        order_release(actor=Actor.agent("bot"), order_id=order.id, reason="Mine")
    assert raised.value.status == 403


def test_a_release_or_the_deadline_frees_the_hold(bot):
    released, forgotten = allowed(bot), allowed(bot, "Stapler")
    order_release(actor=cast.operator(), order_id=released.id, reason="Sold out")
    assert refusal(record, released) == "not_payable"
    with time_machine.travel(clock.now() + PAY_WINDOW):
        assert refusal(record, forgotten) == "not_payable"
        assert orders_sweep() == 1
        assert spent_and_held() == (0, 0)
        late = record(forgotten, overcharged=True)
    assert (late.state, balance("unallowed:main")) == (State.EXPIRED, -8_000)
    assert "took money that was not allowed" in order_view(late).summary
    assert_books_agree()


def test_an_excess_is_an_incident_until_an_owner_accepts_or_recovers_it(bot):
    order = allowed(bot)
    assert refusal(record, order, 9_000) == "above_total"
    record(order, 9_000, overcharged=True)
    record(order, 9_000, overcharged=True)
    record(order, 300, "R-2", overcharged=True)
    assert (spent_and_held(), balance("unallowed:main")) == ((8_000, 0), -1_300)
    excess, second = needs_attention()
    assert "10.00 USD" in excess.money
    with pytest.raises(KavachError) as raised:
        incident_act(actor=cast.operator(), incident_id=excess.id, action="accept")
    assert raised.value.status == 403
    incident = open_incidents().get(pk=excess.id)
    with changing(order.id, cast.owner()) as change:
        unallowed_charge_recover(change, incident, amount=400, refund="re_1")
        change.save()
    incident_act(actor=cast.owner(), incident_id=excess.id, action="accept")
    incident_act(actor=cast.owner(), incident_id=second.id, action="recovered")
    assert (balance("unallowed:main"), balance("merchant:paperco.example")) == (0, 8_600)
    assert not needs_attention()
    assert_books_agree()


def test_a_checkout_that_now_costs_more_ends_the_order(bot):
    order = allowed(bot)
    dearer = order.cart.model_copy(update={"shipping": 1, "total": 8_001})
    hand_over = {"actor": cast.operator(), "order_id": order.id}
    assert refusal(order_hand_over, **hand_over, checkout=dearer) == "checkout_changed"
    assert spent_and_held() == (0, 0)
    assert_books_agree()


@pytest.mark.parametrize(
    "edit", [{"uncharged": 0}, {"kind": "observed"}, {"shop_reference": "x"}, {"pay_by": None}]
)
def test_an_edited_order_does_not_replay(bot, edit):
    order = record(allowed(bot), 7_500)
    Order.objects.update(**edit)
    assert not order_replay(order.id).ok
    assert audit_verify().problems


def test_a_budget_that_renews_counts_what_was_charged():
    bot = cast.buyer(any_merchant=True, every="month")
    record(allowed(bot), 7_500)
    assert Mandate.objects.get().remaining == 1_000_000 - 7_500
    assert_books_agree()
