from datetime import timedelta
from unittest import mock

import pytest

from kernel import clock
from kernel.errors import ConflictError, ForbiddenError, InvalidError, UnavailableError
from kernel.models import BankAccount, Event, Payout, PayoutAttempt, State, Wallet
from kernel.orders.describe import order_view
from kernel.orders.identity import purchase_id
from kernel.orders.payout_attempts import Movement, unmatched_record
from kernel.orders.payout_view import payout_view
from kernel.orders.refunds import order_refund
from kernel.orders.status import order_badge
from kernel.orders.sweep import orders_sweep
from kernel.services import payouts, reconciliation
from kernel.services.bank_accounts import account_details, account_stated
from kernel.services.freezes import freeze_set
from kernel.services.payout_methods import wallet_set_payouts
from tests.support import cast
from tests.support.paying import (
    IBAN,
    OTHER_IBAN,
    owed_to,
    paying_buyer,
    payout_for,
    set_account,
    set_terms,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def item():
    product = cast.product(price=10_000)
    set_account(iban=IBAN)
    return product


@pytest.fixture
def buyer():
    return paying_buyer()


@pytest.fixture
def order(buyer, item):
    return buyer.buy(item)


def act(service, order, **arguments):
    return service(actor=cast.operator(), payout_id=order.id, **arguments)


def refused(service, order, **arguments):
    with pytest.raises(ConflictError) as error:
        act(service, order, **arguments)
    return error.value.code


def refund(order, amount=None):
    return order_refund(actor=cast.operator(), order_id=order.id, amount=amount, reason="Broken")


def balance():
    return Wallet.objects.get(pk="main").balance


def test_an_order_is_paid_only_when_its_payout_is(order):
    assert (order_badge(order).label, owed_to()) == ("Payout due", 10_000)
    assert "paid" not in order_view(order).summary.lower()
    act(payouts.payout_claim, order)
    assert refused(payouts.payout_claim, order) == "not_due"
    for _ in range(2):
        act(payouts.payout_report, order, paid=True, reference="T-1")
    assert refused(payouts.payout_report, order, paid=False) == "result_differs"
    assert refused(payouts.payout_report, order, paid=True, reference="T-2") == "result_differs"
    order.refresh_from_db()
    assert (order_badge(order).label, order_view(order).payout.reference) == ("Paid", "T-1")
    assert (owed_to(), balance()) == (0, 990_000)


def test_nothing_settled_earlier_becomes_a_payout(item):
    buyer = cast.buyer()
    earlier = buyer.buy(item)
    wallet_set_payouts(actor=cast.owner(), wallet_id="main", method="external")
    orders_sweep()
    assert (order_view(earlier).payout, order_badge(earlier).label) == (None, "Charged")
    assert not Payout.objects.exists()


def test_it_falls_due_after_the_days_that_stood_when_it_was_allowed(buyer, item):
    set_terms(net_days=30)
    order = buyer.buy(item)
    set_terms(net_days=0)
    orders_sweep()
    assert refused(payouts.payout_claim, order) == "not_due"
    with mock.patch.object(clock, "now", return_value=order.changed_at + timedelta(days=30)):
        orders_sweep()
    assert payout_for(order).state == "due"


def test_pay_on_receipt_gives_any_wallet_a_payout_that_waits(item):
    set_terms(pay="on-receipt")
    payout = payout_for(cast.buyer().buy(item))
    assert (payout.method, payout.state, payout.due_at) == ("external", "scheduled", None)
    assert refused(payouts.payout_confirm, payout.order, reference="T-1") == "not_due"


def test_a_refund_lowers_and_then_cancels_an_unsent_payout(order):
    refund(order, 2_500)
    assert act(payouts.payout_claim, order).amount == 7_500
    with pytest.raises(ConflictError, match="result is not known"):
        refund(order)
    act(payouts.payout_fail, order, reason="Bank said no")
    assert (owed_to(), balance()) == (7_500, 992_500)
    refund(order)
    assert (payout_for(order).state, owed_to(), balance()) == ("cancelled", 0, 1_000_000)
    assert refused(payouts.payout_retry, order) == "not_failed"


def test_a_return_puts_the_debt_back_and_credits_no_wallet(order):
    act(payouts.payout_confirm, order, reference="T-1")
    assert refused(payouts.payout_fail, order, reason="Closed") == "not_in_flight"
    act(payouts.payout_fail, order, reason="Closed", returned=True)
    assert (owed_to(), balance()) == (10_000, 990_000)
    act(payouts.payout_retry, order)
    act(payouts.payout_confirm, order, reference="T-2")
    assert refused(payouts.payout_confirm, order, reference="T-3") == "already_paid"
    states = [(each.number, each.state) for each in PayoutAttempt.objects.all()]
    assert (states, owed_to()) == ([(1, "returned"), (2, "paid")], 0)


def test_a_refund_of_a_paid_order_is_a_persons_word_that_the_money_came_back(order):
    act(payouts.payout_confirm, order, reference="T-1")
    refund(order, 4_000)
    assert (payout_for(order).amount, owed_to(), balance()) == (10_000, 0, 994_000)


@pytest.mark.parametrize(
    ("scope", "target"), [("all", ""), ("wallet", "main"), ("agent", "bot"), ("seller", "shop")]
)
def test_a_freeze_holds_it(order, scope, target):
    freeze = {"actor": cast.operator(), "scope": scope, "target_id": target, "reason": "Check"}
    freeze_set(**freeze, frozen=True)
    assert refused(payouts.payout_claim, order) == "frozen"
    freeze_set(**freeze, frozen=False)
    assert act(payouts.payout_claim, order).number == 1


def test_only_an_operator_acts(order):
    with pytest.raises(ForbiddenError):
        payouts.payout_confirm(actor=cast.owner(), payout_id=order.id, reference="T-1")


@pytest.mark.parametrize("chosen", [IBAN, OTHER_IBAN])
def test_after_a_change_of_account_a_person_decides(buyer, item, order, chosen):
    waiting = buyer.buy(item, 11)
    set_account(iban=OTHER_IBAN)
    waiting.refresh_from_db()
    assert cast.broken(waiting) == [(None, "payee_changed")]
    assert refused(payouts.payout_claim, order) == "account_changed"
    assert refused(payouts.payout_redirect, order, account_id="acc_other") == "stale_account"
    act(payouts.payout_redirect, order, account_id=account_stated(iban=chosen).id)
    assert account_details(act(payouts.payout_claim, order).account).number == chosen

    following = buyer.buy(item)
    assert cast.reasons(following) == ["new_payee"]
    assert cast.approve(following).state == buyer.buy(item).state == State.SETTLED


def test_no_account_is_stored_or_logged_in_clear(order):
    stored = [*Event.objects.values_list("body"), *BankAccount.objects.values_list()]
    assert "••••3000" in str(BankAccount.objects.get())
    assert IBAN[4:] not in str(stored)


def test_another_accounts_ciphertext_is_not_paid(item):
    set_account(iban=OTHER_IBAN)
    first, second = BankAccount.objects.all()
    first.encrypted = second.encrypted
    with pytest.raises(UnavailableError, match="altered"):
        account_details(first)


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [
        ({"iban": IBAN[:-1] + "1"}, "check digits"),
        ({"bic": "DEUTDEFF"}, "Give an IBAN"),
        ({"iban": IBAN, "bic": "DEUT"}, "BIC"),
        ({"account_number": "123456789"}, "IFSC"),
        ({"account_number": "123456789", "ifsc": "HDFC1000053"}, "IFSC"),
        ({"upi": "someone"}, "UPI"),
        ({"iban": IBAN, "upi": "shop@bank"}, "one account"),
    ],
)
def test_a_bad_account_is_refused_by_its_cause(numbers, cause):
    with pytest.raises(InvalidError, match=cause):
        account_stated(**numbers)


def test_an_iban_is_the_same_however_it_is_typed():
    assert account_stated(iban="de89 3704 0044 0532 0130 00") == account_stated(iban=IBAN)


def test_a_late_success_of_a_failed_attempt_is_never_sent_again(order):
    act(payouts.payout_claim, order)
    act(payouts.payout_fail, order, reason="No word for a week")
    assert refused(payouts.payout_report, order, paid=True, reference="T-1") == "result_differs"
    assert act(payouts.payout_retry, order).state == "paid"
    assert (owed_to(), reconciliation.unmatched_open().count()) == (0, 1)


def test_after_a_restore_a_retried_purchase_meets_its_first_payment(buyer, item, order):
    lost = mock.Mock(agent_id="bot", idempotency_key="lost")
    key = f"{purchase_id(lost)}-2"
    reconciliation.payouts_hold_for_restore()
    assert refused(payouts.payout_claim, order) == "not_reconciled"

    unmatched_record("main", Movement("bank-1", key, True, 10_000, "USD"))
    (debit,) = reconciliation.payouts_reconcile(actor=cast.operator(), wallet_id="main")
    assert refused(payouts.payout_claim, order) == "not_reconciled"
    reconciliation.unmatched_close(
        actor=cast.operator(), unmatched_id=debit.pk, reason="Lost order"
    )
    assert reconciliation.payouts_reconcile(actor=cast.operator(), wallet_id="main") == []
    assert act(payouts.payout_claim, order).number == 1

    retried = payout_for(buyer.order(buyer.quote(item), key="lost"))
    assert (retried.state, retried.attempts.get().key) == ("paid", key)


@pytest.mark.parametrize(("amount", "iban"), [(9_000, IBAN), (10_000, OTHER_IBAN)])
def test_a_retry_at_another_price_or_seller_waits_for_a_person(buyer, item, amount, iban):
    key = f"{purchase_id(mock.Mock(agent_id='bot', idempotency_key='lost'))}-1"
    paid_to = account_stated(iban=iban).id
    unmatched_record("main", Movement("bank-1", key, True, amount, "USD", account=paid_to))
    dismiss()
    retried = buyer.order(buyer.quote(item), key="lost")
    assert refused(payouts.payout_claim, retried) == "already_debited"
    dismiss()
    assert act(payouts.payout_claim, retried).number == 2


def dismiss():
    debit = reconciliation.unmatched_open().get()
    reconciliation.unmatched_close(
        actor=cast.operator(), unmatched_id=debit.pk, reason="Looked into"
    )


def test_one_credit_undoes_one_of_two_debits(order):
    key = f"{payout_for(order).purchase_id}-1"
    for rail_id, debit in (("out", True), ("again", True), ("back", False)):
        unmatched_record("main", Movement(rail_id, key, debit, 10_000, "USD"))
    assert reconciliation.payouts_meet_debits(cast.operator(), "main") == 1


@pytest.mark.parametrize(("days_ago", "held"), [(29, True), (31, False)])
def test_a_wallet_added_soon_after_a_restore_may_be_a_forgotten_one(item, days_ago, held):
    with mock.patch.object(clock, "now", return_value=clock.now() - timedelta(days=days_ago)):
        reconciliation.payouts_hold_for_restore()
    assert bool(payout_view(payout_for(paying_buyer().buy(item))).held) == held
