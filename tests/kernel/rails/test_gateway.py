"""The real SDK, over HTTP, against the stand-in."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from pydantic import ValidationError

from kernel.rails.failures import RejectedError, UnclearError
from kernel.rails.razorpay.config import configured_account
from kernel.rails.razorpay.gateway import MAX_CALLS_IN_FLIGHT, Gateway
from kernel.rails.razorpay.signatures import payment_is_signed, webhook_is_signed
from tests.support import razorpay_standin as faults
from tests.support.razorpay_account import sign
from tests.support.razorpay_standin import Fault, error_reply

TERMS = {"receipt": "ord_1", "amount": 15000, "currency": "INR"}


@pytest.fixture
def gateway():
    with closing(Gateway(configured_account())) as gateway:
        yield gateway


@pytest.fixture
def authorized(gateway, account):
    order = gateway.order_create(**TERMS)
    return gateway.payment_fetch(account.pay(order.id)["razorpay_payment_id"])


def test_a_payment_waits_for_kavach_to_capture_it(gateway, authorized):
    assert (authorized.status, authorized.taken) == ("authorized", False)
    assert gateway.payment_capture(authorized).taken
    assert [p.status for p in gateway.order_payments(authorized.order_id)] == ["captured"]


def test_capturing_twice_reads_the_status(gateway, authorized, account):
    account.capture(authorized.id)
    assert gateway.payment_capture(authorized).status == "captured"


def test_a_refused_capture_is_not_taken_for_a_second_one(gateway, authorized, standin):
    standin.spoil("capture", error_reply(400))
    with pytest.raises(RejectedError):
        gateway.payment_capture(authorized)


def test_a_lapsed_authorisation_was_never_taken(gateway, authorized, account):
    account.lapse(authorized.id)
    assert not gateway.payment_capture(authorized).taken


def test_only_an_exact_receipt_amount_and_currency_is_found(gateway, account):
    account.repeated_receipt = "duplicate"
    gateway.order_create(**TERMS | {"amount": 100})
    assert gateway.order_find(**TERMS) is None
    wanted = gateway.order_create(**TERMS)
    for number in range(120):
        account.order_create(TERMS | {"receipt": f"ord_1{number}"})
    assert gateway.order_find(**TERMS) == wanted


def test_a_refund_sent_twice_is_one_refund(gateway, authorized, account):
    gateway.payment_capture(authorized)
    refund = {"payment_id": authorized.id, "amount": 500, "key": "refund-0001"}
    first = gateway.refund_create(**refund)
    assert gateway.refund_create(**refund) == first
    assert gateway.payment_refunds(authorized.id) == [first]
    assert account.kept() == 14500
    with pytest.raises(RejectedError, match="another request"):
        gateway.refund_create(**refund | {"amount": 600})


@pytest.mark.parametrize("change", [{"amount": 99}, {"currency": "USD"}, {"receipt": "r" * 41}])
def test_an_order_outside_the_limits_is_clearly_rejected(gateway, account, change):
    with pytest.raises(RejectedError):
        gateway.order_create(**TERMS | change)
    assert account.orders == {}


def test_wrong_keys_are_clearly_rejected():
    gateway = Gateway(replace(configured_account(), key_secret="wrong"))
    with closing(gateway), pytest.raises(RejectedError, match="Authentication failed"):
        gateway.order_create(**TERMS)


@pytest.mark.parametrize(
    "fault",
    [
        faults.REQUEST_LOST,
        faults.REPLY_LOST,
        faults.REPLY_DELAYED,
        faults.HTML_504,
        error_reply(409),
        error_reply(429),
        error_reply(500),
        error_reply(400, code="GATEWAY_ERROR"),
        error_reply(500, code="SERVER_ERROR"),
        Fault(reply=(200, b"<html>Welcome to the hotel's network</html>")),
        Fault(reply=(200, b"{}")),
        Fault(reply=(200, b"[]")),
        Fault(reply=(204, b"")),
        Fault(reply=(400, b'{"error": null}')),
        Fault(reply=(400, b"<html>Bad request</html>")),
    ],
)
def test_any_other_failure_is_unclear_silent_and_not_retried(
    gateway, standin, capsys, monkeypatch, fault
):
    monkeypatch.setattr("kernel.rails.razorpay.gateway.TIMEOUT_SECONDS", 0.3)
    arrived = threading.Event()
    standin.spoil("create", replace(fault, before=arrived.set))
    with pytest.raises(UnclearError):
        gateway.order_create(**TERMS)
    assert arrived.wait(30)
    assert standin.calls() == ["create"]
    assert capsys.readouterr().out == ""


def test_calls_do_not_pile_up_behind_a_silent_razorpay(gateway, standin):
    arrived = threading.Semaphore(0)
    standin.standing_fault = Fault(delays=True, before=arrived.release)
    with ThreadPoolExecutor(MAX_CALLS_IN_FLIGHT) as pool:
        for _ in range(MAX_CALLS_IN_FLIGHT):
            pool.submit(gateway.order_find, **TERMS)
            assert arrived.acquire(timeout=30)
        with pytest.raises(UnclearError, match="still waiting"):
            gateway.order_find(**TERMS)
        standin.release()
    assert len(standin.requests) == MAX_CALLS_IN_FLIGHT


@pytest.mark.parametrize("bad_id", ["", "pay_KavachTest0001/refund", "pay_KavachTest0001\n", "?"])
def test_a_malformed_id_never_reaches_a_path(gateway, standin, bad_id):
    with pytest.raises(ValidationError):
        gateway.payment_fetch(bad_id)
    assert standin.requests == []


@pytest.mark.parametrize("suffix", ["/", "/v1", "/v1/"])
def test_the_base_url_may_be_written_as_the_documentation_shows_it(standin, suffix):
    with closing(Gateway(replace(configured_account(), base_url=standin.url + suffix))) as gateway:
        assert gateway.order_create(**TERMS).amount == 15000


def test_signatures_agree_with_the_sdk(account):
    import razorpay

    utility = razorpay.Client(auth=(account.key_id, account.key_secret)).utility
    confirmation = account.confirmation("order_KavachTest0001", "pay_KavachTest0001")
    assert utility.verify_payment_signature(confirmation)
    assert payment_is_signed(
        order_id="order_KavachTest0001",
        payment_id="pay_KavachTest0001",
        signature=confirmation["razorpay_signature"],
        key_secret=account.key_secret,
    )
    body = '{"event":"payment.captured","note":"₹"}'
    signature = "ab30d9d3cfe9b755a16e7221a91cac15a3de57ffa0451c0dc5cbed9d09daaf6f"
    assert utility.verify_webhook_signature(body, signature, account.webhook_secret)
    assert webhook_is_signed(
        body=body.encode(), signature=signature, webhook_secret=account.webhook_secret
    )


def test_nothing_is_signed_with_an_empty_secret():
    assert not webhook_is_signed(body=b"{}", signature=sign(b"{}", ""), webhook_secret="")
