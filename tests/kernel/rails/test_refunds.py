from unittest import mock

import pytest

from approvals.notify.lanes import due
from approvals.notify.manage import webhook_set
from approvals.notify.notices import notices_drain
from kernel.errors import KavachError
from kernel.models import Fulfilment, Mandate, Refund
from kernel.orders.purchase_orders import link_token
from kernel.orders.supplier_replies import supplier_decline
from kernel.services.sellers import seller_add
from tests.support import cast
from tests.support import razorpay_standin as faults


def test_a_refund_goes_through_the_rail_with_its_idempotency_header(shop, standin, account):
    order = shop.refund(shop.paid_order(), amount=4000)
    refund = Refund.objects.get()
    assert standin.requests[-1].headers["X-Refund-Idempotency"] == refund.id
    assert [refund.rail_reference] == list(account.refunds)
    assert (order.refunded, account.kept()) == (4000, shop.price - 4000)
    assert shop.refund(order).refunded == shop.price
    assert shop.funds() == (shop.opening, 0)


@pytest.mark.parametrize(
    "fault",
    [
        faults.REQUEST_LOST,
        faults.REPLY_LOST,
        faults.REPEATED,
        faults.HTML_504,
        faults.error_reply(409),
    ],
)
def test_a_retried_refund_is_one_refund(shop, standin, account, fault):
    order = shop.paid_order()
    standin.spoil("refund", fault)
    for _ in range(2):
        shop.refund(order, amount=4000, key="once")
        shop.sweep()
        for webhook in list(account.webhooks):
            shop.deliver(webhook)
    assert len(account.refunds) == 1
    assert shop.funds() == (shop.opening - shop.price + 4000, 0)
    assert shop.attention() == []


@pytest.mark.parametrize("news", ["webhook", "sweep"])
def test_the_wallet_is_credited_only_when_the_refund_is_processed(shop, account, news):
    account.refund_status = "pending"
    assert shop.refund(shop.paid_order()).refunded == 0
    account.finish_refund(Refund.objects.get().rail_reference, "processed")
    if news == "webhook":
        shop.deliver(account.webhooks[-1])
    else:
        shop.wait(minutes=6)
        shop.sweep()
    assert shop.funds() == (shop.opening, 0)


@pytest.mark.parametrize("how", ["rejected", "failed"])
def test_a_failed_refund_is_shown_and_can_be_made_again(shop, standin, account, how):
    order = shop.paid_order()
    if how == "rejected":
        standin.spoil("refund", faults.error_reply(400, description="Refunds are disabled."))
    account.refund_status = "failed"
    assert shop.refund(order).refunded == 0
    assert shop.attention() == ["refund_failed"]
    account.refund_status = "processed"
    assert shop.refund(order).refunded == shop.price


def test_a_refund_below_the_rails_minimum_is_refused(shop):
    with pytest.raises(KavachError, match=r"1\.00 INR"):
        shop.refund(shop.paid_order(), amount=99)
    assert not Refund.objects.exists()


def test_a_refund_from_the_dashboard_is_booked_and_credits_no_wallet(shop, account):
    order = shop.paid_order()
    account.refund_create(next(iter(account.payments)), {"amount": 500})
    shop.wait(minutes=1)
    shop.sweep()
    assert order.entries.get(kind="return").amount == 500
    assert shop.funds() == (shop.opening - shop.price, 0)
    assert shop.attention() == ["outside_refund"]


@pytest.mark.parametrize("status", ["processed", "pending"])
def test_a_refund_that_was_made_despite_a_rejection_is_not_made_again(
    shop, standin, account, status
):
    """As when a proxy repeats the request, and passes on only the second reply."""
    order = shop.paid_order()
    account.refund_status = status
    standin.spoil("refund", faults.Fault(reply=faults.error_reply(400).reply))
    shop.refund(order, amount=4000)
    assert (Refund.objects.get().status == "failed", shop.attention()) == (False, [])
    account.refund_status = "processed"
    shop.refund(order)
    assert sorted(each["amount"] for each in account.refunds.values()) == [4000, shop.price - 4000]


@pytest.mark.parametrize("status", ["processed", "pending"])
def test_a_refund_given_up_on_credits_the_wallet_if_it_turns_up_after_all(
    shop, standin, account, status
):
    order = shop.paid_order()
    standin.spoil("refund", faults.REQUEST_LOST, faults.error_reply(400))
    shop.refund(order, amount=4000)
    lost = standin.requests[-1]
    shop.sweep()
    assert shop.attention() == ["refund_failed"]

    account.refund_status = status
    late = account.refund_create(lost.target, lost.body)
    shop.deliver(account.webhooks[-1])
    with pytest.raises(KavachError, match=r"Only 110\.00 INR"):
        shop.refund(order, amount=shop.price)
    if status == "pending":
        account.finish_refund(late["id"], "processed")
        shop.deliver(account.webhooks[-1])
    assert (shop.funds(), shop.attention()) == ((shop.opening - shop.price + 4000, 0), [])


def test_a_crash_in_sending_a_refund_leaves_it_to_the_sweep(shop):
    order = shop.paid_order()
    with mock.patch("kernel.rails.razorpay.rail.ask", side_effect=RuntimeError):
        assert shop.refund(order).refunded == 0
    shop.sweep()
    assert shop.funds() == (shop.opening, 0)


@pytest.mark.parametrize(("cause", "value"), [("busy", True), ("settled_out", 15_000)])
def test_a_refund_that_razorpay_puts_off_is_sent_again_under_its_key(
    shop, standin, account, cause, value
):
    order = shop.paid_order()
    setattr(account, cause, value)
    assert shop.refund(order).refunded == 0
    assert (Refund.objects.get().status, shop.attention()) == ("pending", [])
    shop.wait(minutes=6)
    shop.sweep()
    assert shop.attention() == ["put_off"]
    setattr(account, cause, 0)
    shop.sweep()
    assert (shop.funds(), shop.attention()) == ((shop.opening, 0), [])
    sent = [each for each in standin.requests if each.call == "refund"]
    assert [each.headers["X-Refund-Idempotency"] for each in sent] == [Refund.objects.get().id] * 3


def test_a_late_payer_is_told_where_their_money_is_until_it_is_back(shop, account, client):
    order = shop.order()
    page = shop.get_order(order)["payment"]["url"]
    shop.wait(hours=2)
    shop.sweep()
    account.always_captures = account.busy = True
    summary = shop.confirm(account.pay(order.rail_reference)).json()["summary"]
    owed = "150.00 INR was taken from the payer, and has yet to be refunded."
    assert summary == f"The order was not paid. Nobody paid it in time. {owed}"
    assert owed in client.get(page).text
    account.busy = False
    shop.sweep()
    assert account.kept() == 0
    assert shop.get_order(order)["summary"].endswith("and has been refunded.")


def test_a_refund_is_never_the_instant_kind_that_costs_a_fee(shop, account):
    account.default_speed = "optimum"
    shop.refund(shop.paid_order())
    assert [each["speed_processed"] for each in account.refunds.values()] == ["normal"]


def test_a_dashboard_refund_is_found_for_as_long_as_razorpay_allows_one(shop, account):
    order = shop.paid_order()
    for days in (9, 174):
        shop.wait(days=days)
        shop.sweep()
    account.refund_create(next(iter(account.payments)), {"amount": 500})
    shop.wait(days=1, minutes=1)
    shop.sweep()
    assert (order.entries.get(kind="return").amount, shop.attention()) == (500, ["outside_refund"])
    assert shop.refund(order, amount=500).refunded == 0
    assert shop.attention() == ["outside_refund", "refund_failed"]


def test_a_refund_of_an_unknown_status_stays_pending(shop, account):
    account.refund_status = "under_review"
    order = shop.refund(shop.paid_order())
    refund = Refund.objects.get()
    assert (order.refunded, refund.status) == (0, "pending")
    account.finish_refund(refund.rail_reference, "processed")
    shop.wait(minutes=6)
    shop.sweep()
    assert shop.funds() == (shop.opening, 0)


@pytest.mark.parametrize(
    ("ending", "told"), [("processed", "order.refunded"), ("failed", "order.settled")]
)
def test_a_settlement_is_held_until_the_rail_decides_its_full_refund(shop, account, ending, told):
    def sendable():
        notices_drain()
        return list(due().values_list("event", flat=True))

    webhook_set(actor=cast.owner(), name="Payments", url="http://127.0.0.1/no-worker-runs")
    account.refund_status = "pending"
    shop.refund(shop.paid_order())
    assert sendable() == []
    account.finish_refund(Refund.objects.get().rail_reference, ending)
    shop.deliver(account.webhooks[-1])
    assert sendable() == [told]


def test_declined_goods_restore_the_budget_only_once_the_rail_has_refunded(shop, account):
    seller_add(actor=cast.owner(), seller_id="shop", terms={"pay": "on-receipt"})
    order = shop.paid_order()
    account.refund_status = "failed"
    supplier_decline(token=link_token(order.fulfilment))
    assert (Fulfilment.objects.get().owed, Mandate.objects.get().spent) == (shop.price, shop.price)
    account.refund_status = "processed"
    assert shop.refund(order).payout.state == "cancelled"
    assert (Fulfilment.objects.get().owed, Mandate.objects.get().spent) == (0, 0)
    assert shop.funds() == (shop.opening, 0)
