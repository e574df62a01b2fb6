"""What an operator is shown, and what they can safely do."""

import pytest

from kernel.errors import ConflictError, ForbiddenError, InvalidError
from kernel.models import State
from kernel.rails.attention import needs_attention
from tests.support import cast
from tests.support.razorpay_account import Account


@pytest.fixture
def stranded(shop, standin, account, settings):
    """An open order, after its account was given new keys."""
    order = shop.order()
    account.key_id = settings.RAZORPAY_KEY_ID = "rzp_test_KavachStandIn2"
    account.key_secret = settings.RAZORPAY_KEY_SECRET = "another_secret"
    standin.requests.clear()
    shop.sweep()
    return order


def test_open_orders_are_not_used_under_new_keys(shop, standin, account, stranded):
    assert shop.get_order(stranded)["payment"] is None
    assert shop.confirm(account.pay(stranded.rail_reference)).json()["code"] == "keys_changed"
    shop.deliver(account.webhooks[0])
    shop.wait(hours=2)
    shop.sweep()
    assert standin.requests == []
    assert (shop.state(stranded), shop.attention()) == (State.AUTHORIZED, ["keys_changed"])
    assert shop.state(shop.paid_order()) == State.SETTLED
    shop.act("adopt_keys")
    assert (shop.state(stranded), shop.attention()) == (State.SETTLED, [])


def test_keys_of_another_account_cannot_be_adopted(shop, standin, account, stranded):
    standin.account = Account(account.key_id, account.key_secret)
    with pytest.raises(ConflictError, match="does not show"):
        shop.act("adopt_keys")


def test_a_stranded_hold_is_released_only_by_an_operator_with_a_reason(shop, stranded):
    with pytest.raises(ConflictError):
        shop.act("dismiss")
    with pytest.raises(InvalidError):
        shop.act("release")
    with pytest.raises(ForbiddenError):
        shop.act("release", reason="Unpaid in the dashboard", actor=cast.approver())
    shop.act("release", reason="Unpaid in the dashboard")
    assert (shop.state(stranded), shop.attention()) == (State.EXPIRED, [])
    event = shop.events(stranded).get(action="rail.operator_acted")
    assert (event.actor, event.data["reason"]) == ("operator", "Unpaid in the dashboard")


def test_mismatched_money_stays_listed_until_it_is_refunded(shop, account):
    account.always_captures = True
    shop.confirm(account.pay(shop.order().rail_reference, amount=7000))
    assert needs_attention()[0].actions == ("ask_again", "refund")
    shop.act("refund")
    assert account.kept() == 0
    assert needs_attention()[0].actions == ("ask_again", "dismiss")
    shop.act("dismiss")
    shop.sweep()
    assert shop.attention() == []


def test_late_money_whose_refund_failed_can_be_sent_again(shop, account):
    order = shop.order()
    shop.wait(hours=2)
    shop.sweep()
    account.refund_status = "failed"
    shop.confirm(account.pay(order.rail_reference))
    assert shop.attention() == ["late", "refund_failed"]
    account.refund_status = "processed"
    shop.act("refund")
    assert account.kept() == 0


def test_a_dismissed_payment_comes_back_if_razorpay_then_takes_it(shop, account):
    confirmation = account.pay(shop.order().rail_reference, amount=7000)
    shop.confirm(confirmation)
    shop.act("dismiss")
    account.capture(confirmation["razorpay_payment_id"])
    shop.sweep()
    assert needs_attention()[0].money == "Taken, and not yet refunded."
