"""Payouts that RazorpayX takes, and what then becomes of them."""

from dataclasses import replace

import pytest

from kavach_site.operations.checks import rail_has_test_keys
from kernel.errors import ConflictError, InvalidError
from kernel.models import Event
from kernel.rails.razorpay.config import configured_account
from kernel.rails.razorpayx.records import FEES, TAX
from kernel.rails.razorpayx.terms import contact_name, transfer_mode
from kernel.services import payouts, reconciliation
from tests.support.paying import owed_to, set_account
from tests.support.razorpay_standin import OUTAGE, Fault
from tests.support.razorpayx_account import LAKH, NUMBER

SPENT = "outside:razorpayx"


def test_polling_alone_pays_reverses_and_pays_again(company, standin, x):
    order = company.buy()
    assert (company.payout(order).state, standin.requests) == ("due", [])
    company.sweep()
    assert (company.payout(order).state, owed_to(), x.last["mode"]) == ("sent", 10_000, "IMPS")
    assert list(x.keys) == [x.last["reference_id"]] == [f"{company.payout(order).id[4:]}-1"]
    assert company.finish(order) == "paid"
    assert (company.payout(order).reference, owed_to()) == (x.last["utr"], 0)
    assert company.payout(order).test_mode
    assert [company.balance(each) for each in (SPENT, FEES, TAX)] == [x.debited(), -500, -90]

    company.sweep(days=4)
    x.move("reversed", "IMPS is not enabled on the account.")
    company.sweep(hours=6)
    assert (company.payout(order).state, owed_to()) == ("returned", 10_000)
    assert [company.balance(each) for each in (SPENT, FEES, TAX)] == [0, 0, 0]

    company.act(payouts.payout_retry, order)
    assert (company.finish(order), x.paid(), x.last["mode"]) == ("paid", [10_000], "NEFT")
    assert (company.balance(SPENT), len(x.fund_accounts)) == (x.debited(), 1)
    log = str(list(Event.objects.values_list("body")))
    assert NUMBER not in log
    assert "765432123456789" not in log

    company.sweep(days=15)
    standin.requests.clear()
    company.sweep(days=1)
    assert standin.requests == []


@pytest.mark.parametrize("statuses", [("failed", "reversed"), ("reversed", "failed")])
def test_failed_and_reversed_are_owed_again_once(company, account, x, statuses):
    order = company.buy()
    company.sweep()
    for status in statuses:
        x.move(status, "The account is closed.")
        for webhook in account.webhooks[::-1]:
            assert company.deliver(webhook).json() == {"known": True}
        assert (company.payout(order).state, owed_to()) == ("failed", 10_000)
    assert "The account is closed." in company.payout(order).reason
    company.act(payouts.payout_retry, order)
    company.sweep()
    for webhook in list(account.webhooks):
        company.deliver(webhook)
    assert (company.finish(order), x.paid(), owed_to()) == ("paid", [10_000], 0)
    assert not reconciliation.unmatched_open()


def test_a_webhook_is_only_a_cue(company, account, x):
    order = company.buy()
    company.sweep()
    lie = account.webhooks[0].body.replace(b'"processing"', b'"processed"')
    assert company.deliver(replace(account.webhooks[0], body=lie)).status_code == 400
    assert company.deliver(account.signed(lie)).status_code == 200
    assert company.payout(order).state == "sent"
    x.move("processed")
    company.deliver(account.webhooks[0])
    assert company.payout(order).state == "paid"
    account.announce("payout.processed", payout={**x.last, "reference_id": None})
    assert company.deliver(account.webhooks[-1]).json() == {"known": False}


def test_a_stale_answer_does_not_undo_a_later_one(company, standin, account, x):
    order = company.buy()
    company.sweep()

    def fail_meanwhile():
        x.move("failed")
        company.deliver(account.webhooks[-1])

    standin.spoil("payout_fetch", Fault(after=fail_meanwhile))
    company.sweep()
    assert (company.payout(order).state, list(reconciliation.unmatched_open())) == ("failed", [])


def test_razorpays_own_approval_keeps_it_sent_until_it_is_rejected(company, x):
    x.needs_approval = True
    set_account(upi="shop@bank")
    order = company.buy()
    company.sweep()
    company.sweep(days=30)
    with pytest.raises(ConflictError, match="may still be paid"):
        company.act(payouts.payout_fail, order, reason="Too slow")
    x.move("rejected")
    assert (company.finish(order), x.last["mode"], len(x.payouts)) == ("failed", "UPI", 1)


def test_fees_are_booked_apart_when_a_person_spoke_first_or_they_change(company, x):
    order = company.buy()
    company.sweep()
    company.act(payouts.payout_confirm, order, reference="T-1")
    company.finish(order)
    x.last.update(fees=236, tax=36)
    company.sweep(hours=6)
    assert (company.balance(SPENT), company.balance(TAX)) == (10_236, -36)
    assert Event.objects.filter(action="payout.fee").count() == 2


def test_a_payout_that_gets_no_answer_holds_up_no_other(company, standin, x):
    first, second = company.buy(), company.buy(quantity=2)
    standin.spoil("contact", OUTAGE)
    company.sweep()
    assert x.paid() == [20_000]
    assert "could not be read" in company.payout(first).held
    assert (company.finish(first), company.payout(second).state) == ("paid", "paid")


def test_live_keys_pay_only_when_switched_on_and_never_reach_checkout(
    company, account, settings, x
):
    order = company.buy()
    account.key_id = settings.RAZORPAY_KEY_ID = "rzp_live_KavachStandIn1"
    assert (company.finish(order), x.paid()) == ("due", [])
    assert "KAVACH_LIVE_PAYMENTS" in company.payout(order).held
    settings.KAVACH_LIVE_PAYMENTS = True
    assert (company.finish(order), list(rail_has_test_keys())) == ("paid", [])
    assert not company.payout(order).test_mode
    with pytest.raises(ConflictError, match="refuses a live"):
        configured_account()
    settings.KAVACH_PAYMENT_RAIL = "razorpay"
    assert [error.id for error in rail_has_test_keys()] == ["kavach.E004"]


def test_the_mode_follows_the_amount_and_the_account():
    assert [transfer_mode("ifsc", 5 * LAKH + more) for more in (0, 1)] == ["IMPS", "RTGS"]
    assert transfer_mode("upi", LAKH) == "UPI"
    with pytest.raises(InvalidError, match="IFSC"):
        transfer_mode("upi", LAKH + 1)


@pytest.mark.parametrize("payee", ["Café & Söhne (Pvt)", "चाय", "3m", "a" * 49 + " b"])
def test_any_payee_has_a_name_that_razorpayx_takes(x, payee):
    assert x.contact_create({"name": contact_name(payee), "type": "vendor"})
