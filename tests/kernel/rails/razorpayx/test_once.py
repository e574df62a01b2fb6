"""Whatever is lost, refused, killed or forgotten, RazorpayX's books show one payment."""

from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import count
from unittest import mock

import pytest
from django.apps import apps
from django.db import connection, transaction

from kernel.errors import ConflictError, UnavailableError
from kernel.orders.refunds import order_refund
from kernel.rails.razorpay import gateway
from kernel.rails.razorpayx import asking
from kernel.services import payouts, reconciliation
from kernel.store.triggers import triggers_drop
from tests.support import cast
from tests.support.paying import set_account
from tests.support.razorpay_standin import (
    HTML_504,
    OUTAGE,
    REPEATED,
    REPLY_LOST,
    REQUEST_LOST,
    Fault,
    error_reply,
)
from tests.support.razorpayx_account import PayoutAccount


def sent(standin):
    posts = [each for each in standin.requests if each.call == "payout"]
    return [(each.headers["X-Payout-Idempotency"], each.body) for each in posts]


@pytest.mark.parametrize("listing_lags", [False, True])
def test_every_resend_is_the_same_request(company, standin, x, listing_lags):
    x.listing_lags = listing_lags
    unclear = [error_reply(500, "SERVER_ERROR"), error_reply(429), REQUEST_LOST, REPLY_LOST]
    standin.spoil("payout", *unclear, HTML_504, Fault(reply=(200, b"{}")), REPEATED)
    order = company.buy()
    for _ in range(7):
        company.sweep(minutes=5)
    assert (company.finish(order), x.paid()) == ("paid", [10_000])
    assert sent(standin) == sent(standin)[:1] * (7 if listing_lags else 4)


def test_a_refusal_or_a_low_balance_fails_it_until_an_operator_retries(company, standin, x):
    order, funds, x.funds = company.buy(), x.funds, 100
    standin.spoil("fund_account", error_reply(400, description="Invalid IFSC Code."))
    standin.spoil("payout", error_reply(400, description="The fund account is inactive."))
    for cause in ("Invalid IFSC", "inactive", "enough balance"):
        assert (company.finish(order), x.payouts) == ("failed", {})
        assert cause in company.payout(order).reason
        company.act(payouts.payout_retry, order)
    x.funds = funds
    assert (company.finish(order), x.paid()) == ("paid", [10_000])


def test_the_refusal_of_a_resend_says_nothing_of_the_first_request(company, standin, x):
    order, x.listing_lags = company.buy(), True
    standin.spoil("payout", REPLY_LOST, error_reply(400))
    assert company.finish(order) == "sent"
    x.listing_lags = False
    assert (company.finish(order), x.paid(), len(sent(standin))) == ("paid", [10_000], 2)


def test_nothing_is_resent_once_the_header_may_have_lapsed(company, standin, x):
    order, x.listing_lags = company.buy(), True
    standin.spoil("payout", REPLY_LOST)
    company.sweep()
    company.sweep(days=7)
    assert (company.payout(order).state, len(sent(standin))) == ("failed", 1)
    x.listing_lags = False
    company.act(payouts.payout_retry, order)
    assert (company.finish(order), x.paid()) == ("paid", [10_000])
    assert reconciliation.unmatched_open().count() == 1


def test_a_freeze_stops_a_resend_and_an_operator_can_then_end_it(company, standin, x):
    order = company.buy()
    standin.spoil("payout", REQUEST_LOST)
    company.sweep()
    company.freeze(True)
    assert (company.finish(order), x.payouts) == ("sent", {})
    assert "frozen" in company.payout(order).held
    with pytest.raises(ConflictError, match="may still be paid"):
        company.act(payouts.payout_fail, order, reason="Fraud")
    company.sweep(hours=1)
    company.act(payouts.payout_fail, order, reason="Fraud")
    company.freeze(False)
    assert (company.finish(order), x.payouts) == ("failed", {})


@pytest.mark.parametrize(("change", "paid"), [("freeze", []), ("account", []), ("refund", [7_500])])
def test_what_changes_while_it_is_prepared_is_heeded(company, standin, x, change, paid):
    order = company.buy()
    refund = {"order_id": order.id, "amount": 2_500, "reason": "Broken"}
    changes = {
        "freeze": lambda: company.freeze(True),
        "account": lambda: set_account(upi="thief@bank"),
        "refund": lambda: order_refund(actor=cast.operator(), **refund),
    }
    standin.spoil("fund_account", Fault(after=changes[change]))
    company.finish(order)
    assert x.paid() == paid


@pytest.mark.parametrize("call", ["payouts", "fund_account", "payout"])
def test_two_sweeps_at_once_send_one_request(company, standin, x, call):
    order = company.buy()
    standin.spoil(call, Fault(before=lambda: company.sweep(seconds=1)))
    assert (company.finish(order), x.paid(), len(sent(standin))) == ("paid", [10_000], 1)
    assert not reconciliation.unmatched_open()


@pytest.mark.parametrize(("same_account", "state"), [(True, "failed"), (False, "sent")])
def test_nothing_is_resent_under_new_keys(company, standin, account, settings, same_account, state):
    order = company.buy()
    standin.spoil("payout", REQUEST_LOST)
    company.sweep()
    account.key_id = settings.RAZORPAY_KEY_ID = "rzp_test_KavachStandIn2"
    if not same_account:
        standin.x = PayoutAccount(account)
    assert company.finish(order) == "sent"
    company.sweep(hours=1)
    assert (company.payout(order).state, len(sent(standin))) == (state, 1)


def attention(client):
    client.force_login(cast.operator().user)
    return client.get("/admin/attention/").text


def test_wrong_keys_fail_no_payout_and_need_attention(company, account, settings, client):
    order, settings.RAZORPAY_KEY_SECRET = company.buy(), "mistyped"
    assert company.finish(order) == "due"
    assert "Authentication failed" in company.payout(order).held
    assert "stuck at RazorpayX" in attention(client)
    settings.RAZORPAY_KEY_SECRET = account.key_secret
    assert company.finish(order) == "paid"
    assert "stuck at RazorpayX" not in attention(client)


class Killed(BaseException):
    """Nothing catches it, and an open transaction is rolled back, as when a process dies."""


@contextmanager
def killed_at(step):
    """Before or after a request, or before or after a commit."""
    steps, died = count(), []

    def mortal(function):
        def run(*args, **options):
            maybe_die()
            result = function(*args, **options)
            maybe_die()
            return result

        return run

    def maybe_die():
        if next(steps) == step:
            died.append(True)
            connection.rollback()
            raise Killed

    with (
        mock.patch.object(gateway._Session, "request", mortal(gateway._Session.request)),
        mock.patch.object(connection, "commit", mortal(connection.commit)),
        suppress(Killed),
    ):
        yield died


def test_a_process_killed_at_any_step_pays_once(company, x, monkeypatch):
    monkeypatch.setattr(asking, "WATCH_AFTER_END", timedelta(0))  # each sweep is about one payout
    for step in count():
        order = company.buy()
        x.payouts.clear()
        with killed_at(step) as died:
            company.sweep()
            x.process_all()
            company.sweep()
        x.keys.clear()  # so that the header cannot be what saves it
        assert (company.finish(order), x.paid()) == ("paid", [10_000]), step
        if not died:
            break
    assert step > 20


def backup():
    models = apps.get_models(include_auto_created=True)
    return {model: list(model._base_manager.all()) for model in models}


def restore(rows):
    """As `kavach restore` leaves things: the rows of the backup, the same keys, and the hold."""
    with transaction.atomic(), connection.cursor() as cursor:
        triggers_drop(connection)
        for model in rows:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        for model, saved in rows.items():
            model._base_manager.bulk_create(saved)
    reconciliation.payouts_hold_for_restore()


@pytest.mark.parametrize(("days", "closed"), [(0, False), (8, True)])
def test_a_purchase_paid_then_lost_in_a_restore_meets_its_payment(
    company, standin, x, days, closed
):
    saved = backup()
    assert company.finish(company.buy("lost")) == "paid"
    first = x.last
    for salary in range(120):
        body = {**x.keys[first["reference_id"]][0], "reference_id": "Salary", "amount": 100}
        x.payout_create(body, f"salary-{salary}")
    restore(saved)
    standin.requests.clear()
    company.sweep(days=days, minutes=1)
    standin.spoil("payouts", OUTAGE)
    with pytest.raises(UnavailableError):
        company.reconcile()
    (forgotten,) = company.reconcile()
    assert forgotten.rail_id == first["id"]
    if closed:
        reconciliation.unmatched_close(
            actor=cast.operator(), unmatched_id=forgotten.pk, reason="Lost"
        )
    retried = company.buy("lost")
    assert company.reconcile() == []
    assert (company.payout(retried).reference, sent(standin)) == (first["utr"], [])
    assert company.balance("outside:razorpayx") == 10_590


def test_a_forgotten_payout_that_is_under_way_is_not_called_paid(company, x):
    order = company.buy()
    saved = backup()
    company.sweep()
    x.move("failed")
    company.sweep()
    company.act(payouts.payout_retry, order)
    company.sweep()
    restore(saved)
    company.sweep(days=8)
    assert "restored" in company.payout(order).held
    assert company.reconcile() == []
    assert (company.payout(order).state, company.payout(order).attempt) == ("sent", 2)
    assert (company.finish(order), x.paid()) == ("paid", [10_000])


def test_an_attempt_is_not_resent_when_a_forgotten_later_one_has_paid(company, standin, x):
    order = company.buy()
    standin.spoil("payout", REQUEST_LOST)
    company.sweep()
    saved = backup()
    company.freeze(True), company.sweep(hours=2)
    company.act(payouts.payout_fail, order, reason="Lost"), company.freeze(False)
    company.act(payouts.payout_retry, order)
    assert company.finish(order) == "paid"
    with mock.patch.object(reconciliation, "payouts_hold_for_restore"):
        restore(saved)
    assert len(company.reconcile()) == 1
    assert (company.finish(order), x.paid()) == ("sent", [10_000])


def test_a_forgotten_payout_to_another_account_pays_no_retry(company, x):
    saved = backup()
    set_account(upi="another@bank")
    assert company.finish(company.buy("lost")) == "paid"
    restore(saved)
    retried = company.buy("lost")
    assert (len(company.reconcile()), company.finish(retried)) == (1, "due")


def test_a_database_put_back_by_hand_pays_no_second_time(company, x):
    order = company.buy()
    saved = backup()
    company.finish(order)
    with mock.patch.object(reconciliation, "payouts_hold_for_restore"):
        restore(saved)
    company.sweep(days=8)
    assert (company.finish(order), x.paid()) == ("paid", [10_000])
