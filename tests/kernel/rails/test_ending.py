"""Orders that end unpaid, and money that comes all the same."""

from datetime import timedelta
from unittest import mock

import pytest

from kernel.models import Hold, RailOrder, State
from kernel.rails.attention import needs_attention
from kernel.services.sellers import seller_update
from tests.support import cast
from tests.support import razorpay_standin as faults
from tests.support.razorpay_standin import Fault

STOPS = ["revoke", "all", "wallet", "agent", "seller"]


def test_abandoned_orders_give_back_every_hold(shop):
    orders = [shop.order() for _ in range(3)]
    shop.wait(minutes=59)
    shop.sweep()
    assert {shop.state(order) for order in orders} == {State.AUTHORIZED}
    shop.wait(minutes=2)
    shop.sweep()
    assert {shop.state(order) for order in orders} == {State.EXPIRED}
    assert shop.funds() == (shop.opening, 0)


@pytest.mark.parametrize("outage_from_the_start", [False, True])
def test_no_order_expires_while_razorpay_is_silent(shop, standin, outage_from_the_start):
    standin.standing_fault = faults.OUTAGE if outage_from_the_start else None
    order = shop.order()
    standin.standing_fault = faults.OUTAGE
    for _ in range(2):
        shop.wait(hours=2)
        shop.sweep()
    assert (shop.state(order), shop.attention()) == (State.AUTHORIZED, ["unanswered"])
    standin.recover()
    shop.sweep()
    assert (shop.state(order), shop.attention()) == (State.EXPIRED, [])


def test_an_outage_costs_a_sweep_one_call_and_starves_no_order(shop, standin):
    references = [shop.order().rail_reference for _ in range(3)]
    standin.standing_fault = faults.OUTAGE
    for _ in references:
        shop.sweep()
    assert [request.target for request in standin.requests[3:]] == references


def test_an_order_that_crashes_a_sweep_blocks_no_other(shop, account):
    shop.order()
    behind = shop.order()
    account.pay(behind.rail_reference)
    crash = mock.patch("kernel.rails.razorpay.reconcile.ask", side_effect=RuntimeError)
    with crash, pytest.raises(RuntimeError):
        shop.sweep()
    assert RailOrder.objects.earliest("ask_at").order == behind
    shop.sweep()
    assert shop.state(behind) == State.SETTLED


def test_a_payment_found_at_the_deadline_settles(shop, account):
    order = shop.order()
    account.pay(order.rail_reference)
    shop.wait(hours=2)
    shop.sweep()
    assert shop.state(order) == State.SETTLED


def test_an_attempt_in_progress_delays_expiry_but_not_for_ever(shop, account):
    order = shop.order()
    account.pay(order.rail_reference, "created")
    shop.wait(minutes=65)
    shop.sweep()
    assert shop.state(order) == State.AUTHORIZED
    shop.wait(minutes=15)
    shop.sweep()
    assert shop.state(order) == State.EXPIRED


@pytest.mark.parametrize("always_captures", [False, True])
@pytest.mark.parametrize("news", ["webhook", "sweep"])
def test_a_failed_payment_that_succeeds_days_later_is_refunded(
    shop, account, always_captures, news
):
    account.always_captures = always_captures
    order = shop.order()
    payment_id = account.pay(order.rail_reference, "failed")["razorpay_payment_id"]
    shop.wait(hours=2)
    shop.sweep()
    shop.wait(days=2)
    account.authorize(payment_id)
    if news == "webhook":
        shop.deliver(account.webhooks[-1])
    else:
        shop.sweep()
    assert (shop.state(order), shop.funds()) == (State.EXPIRED, (shop.opening, 0))
    assert (len(account.refunds), account.kept()) == (1, 0)
    assert sorted(order.entries.values_list("kind", flat=True)) == ["collection", "return"]
    (item,) = needs_attention()
    assert (item.kind, item.reference, item.money) == ("late", payment_id, "Refunded to the payer.")


def test_a_second_payment_for_a_settled_order_goes_back(shop, account):
    account.always_captures = True
    order = shop.order()
    slow = account.pay(order.rail_reference, "failed")["razorpay_payment_id"]
    shop.confirm(account.pay(order.rail_reference))
    account.authorize(slow)
    shop.wait(minutes=1)
    shop.sweep()
    assert (account.kept(), shop.attention()) == (shop.price, ["late"])
    assert shop.funds() == (shop.opening - shop.price, 0)


def test_an_ended_order_is_asked_about_ever_more_rarely_and_then_never(shop, standin):
    shop.paid_order()
    first_days = [(1, 1), (0, 1), (24, 2), (5, 2), (2, 3), (8 * 24, 4)]
    for pause, asked in [*first_days, (23, 4), (2, 5), (182 * 24, 6), (8 * 24, 6)]:
        shop.wait(hours=pause)
        shop.sweep()
        assert standin.calls().count("payments") == asked
    assert RailOrder.objects.get().ask_at is None


@pytest.mark.parametrize("what", STOPS)
def test_a_freeze_or_revocation_stops_capture(shop, standin, account, what):
    order = shop.order()
    confirmation = account.pay(order.rail_reference)
    shop.stop(what)
    assert shop.confirm(confirmation).status_code == 402
    shop.sweep()
    assert (shop.state(order), shop.funds()) == (State.REFUSED, (shop.opening, 0))
    assert "capture" not in standin.calls()
    assert needs_attention()[0].money.startswith("Not captured")


def test_a_freeze_releases_the_hold_even_in_an_outage(shop, standin):
    order = shop.order()
    standin.standing_fault = faults.OUTAGE
    shop.stop("wallet")
    shop.sweep()
    assert shop.state(order) == State.REFUSED


def test_what_razorpay_took_despite_a_freeze_is_refunded(shop, account):
    account.always_captures = True
    order = shop.order()
    shop.stop("all")
    assert shop.confirm(account.pay(order.rail_reference)).status_code == 402
    assert (len(account.refunds), account.kept()) == (1, 0)


def test_a_freeze_during_the_capture_ends_in_a_refund(shop, standin, account):
    order = shop.order()
    standin.spoil("capture", Fault(after=shop.in_own_connection(lambda: shop.stop("wallet"))))
    assert shop.confirm(account.pay(order.rail_reference)).status_code == 402
    assert (len(account.refunds), account.kept()) == (1, 0)


@pytest.mark.parametrize("what", ["mandate expired", "payee changed"])
@pytest.mark.parametrize("always_captures", [False, True])
def test_a_payment_that_comes_before_the_sweep_is_held_to_the_same_check(
    shop, account, what, always_captures
):
    account.always_captures = always_captures
    shop.buyer = cast.buyer("brief", lifetime=timedelta(minutes=10))
    order = shop.order()
    if what == "payee changed":
        seller_update(actor=cast.owner(), seller_id="shop", payee="someone else")
    else:
        shop.wait(minutes=11)
    assert shop.confirm(account.pay(order.rail_reference)).status_code == 402
    assert (shop.state(order), shop.funds()) == (State.REFUSED, (shop.opening, 0))
    assert what in order.ending
    assert account.kept() == 0


def test_a_damaged_hold_keeps_no_other_order_from_the_sweep(shop):
    damaged, behind = shop.order(), shop.order()
    hold = Hold.objects.filter(order=damaged)
    hold.update(status=Hold.Status.RELEASED)
    shop.stop("all")
    shop.sweep()
    assert (shop.state(damaged), shop.state(behind)) == (State.AUTHORIZED, State.REFUSED)
    hold.update(status=Hold.Status.OPEN)


def test_an_unknown_status_holds_up_its_own_order_alone(shop, account):
    odd, behind = shop.order(), shop.order()
    account.pay(odd.rail_reference, "created", status="under_review")
    account.pay(behind.rail_reference)
    shop.sweep()
    assert shop.state(behind) == State.SETTLED
    shop.wait(hours=2)
    shop.sweep()
    assert shop.state(odd) == State.AUTHORIZED
    assert "unknown status 'under_review'" in needs_attention()[0].detail
    account.pay(odd.rail_reference)
    shop.sweep()
    assert (shop.state(odd), shop.attention()) == (State.SETTLED, [])


def test_a_capture_that_razorpay_puts_off_keeps_the_order_open(shop, account):
    order = shop.order()
    account.busy = True
    assert shop.confirm(account.pay(order.rail_reference)).status_code == 202
    shop.wait(hours=2)
    shop.sweep()
    assert (shop.state(order), shop.attention()) == (State.AUTHORIZED, ["put_off"])
    account.busy = False
    shop.sweep()
    assert (shop.state(order), shop.attention()) == (State.SETTLED, [])
