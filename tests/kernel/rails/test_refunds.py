from unittest import mock

import pytest

from kernel.errors import KavachError
from kernel.models import Refund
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
        standin.spoil("refund", faults.error_reply(400, description="Not enough balance."))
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
