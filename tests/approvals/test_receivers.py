"""Receivers that are slow, busy or gone, and a clock that is wrong."""

import time
from datetime import timedelta

import pytest
from django.utils.http import http_date

from approvals.models import Delivery, Webhook
from approvals.notify import staff_alert
from approvals.notify.manage import deliveries_retry, webhook_set
from approvals.selectors import undelivered
from kavach_site import tasks
from kernel.models import Event
from kernel.text import new_id
from tests.approvals.receivers import Trickle
from tests.support import cast

pytestmark = pytest.mark.usefixtures("bot", "worker_at_hand", "calendar")


def alerts(count=1):
    for _ in range(count):
        staff_alert(key=new_id("test"), subject="Look", text="Here")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("approvals.notify.sending.ATTEMPT_SECONDS", 0.2)


def test_a_webhook_that_trickles_its_reply_meets_the_deadline(impatient):
    with Trickle(b"HTTP/1.1 200 OK\r\nX-Slow: ") as slow:
        webhook_set(actor=cast.owner(), name="Slow", url=f"http://127.0.0.1:{slow.port}/")
        alerts(), tasks.notify()

    assert undelivered().get().error == "It did not answer within 0.2 s."


def test_a_2xx_counts_though_its_body_never_ends(monkeypatch):
    monkeypatch.setattr("approvals.notify.transports.webhook._SECONDS_FOR_BODY", 0.1)
    with Trickle(b"HTTP/1.1 200 OK\r\nContent-Length: 60000\r\n\r\n") as slow:
        webhook_set(actor=cast.owner(), name="Slow", url=f"http://127.0.0.1:{slow.port}/")
        alerts(), tasks.notify()

    assert Delivery.objects.get().status == "sent"


def test_a_mail_server_that_trickles_meets_the_deadline(impatient, settings):
    cast.operator()
    with Trickle(b"220 ") as slow:
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", slow.port
        alerts(2), tasks.notify()

    assert [each.error for each in undelivered()] == ["It did not answer within 0.2 s."] * 2


def test_mail_is_not_sent_in_the_clear_when_starttls_is_asked_for(mailbox, settings):
    cast.operator()
    settings.EMAIL_USE_TLS = True
    alerts(), tasks.notify()

    assert not mailbox.mails
    assert "STARTTLS" in undelivered().get().error


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("550 5.1.1 No such user", "failed"),
        ("556 5.1.10 That domain takes no mail", "failed"),
        ("554 5.7.1 Relay access denied", "pending"),
        ("552 5.2.2 Mailbox full", "pending"),
        ("553 5.1.8 Sender's domain not found", "pending"),
        ("550 Refused", "pending"),
        ("450 4.1.1 Cannot check now", "pending"),
    ],
)
def test_only_a_missing_mailbox_ends_the_retries(mailbox, reply, status):
    cast.operator()
    mailbox.refusals = {"operator@example.com": reply}
    alerts(), tasks.notify()

    delivery = undelivered().get()
    assert (delivery.status, delivery.error) == (status, f"The mail server answered {reply}")


@pytest.mark.parametrize("spelling", [str, lambda seconds: http_date(time.time() + seconds)])
def test_a_429_rests_the_whole_destination(calendar, webhook, hooks, spelling):
    hooks.replies = [(429, {"Retry-After": spelling(600)})]
    alerts(3), tasks.notify()
    calendar.shift(500)
    alerts(), tasks.notify(), tasks.deliver(webhook.id)
    assert len(hooks.posts) == 1

    calendar.shift(101)
    tasks.notify()

    assert Delivery.objects.filter(status="sent").count() == 4


def test_an_operators_retry_ends_a_rest(webhook, hooks):
    hooks.replies = [(429, {"Retry-After": "600"})]
    alerts(), tasks.notify()
    deliveries_retry(actor=cast.operator())
    tasks.notify()

    assert Delivery.objects.get().status == "sent"


def test_slack_gets_one_message_a_second(calendar, hooks):
    calendar.move_to(time.time(), tick=False)
    webhook_set(actor=cast.owner(), name="Chat", url=hooks.url, format="slack")
    alerts(3)
    for sent in (1, 1, 2, 2, 3):
        tasks.notify()
        assert len(hooks.posts) == sent
        calendar.shift(0.6)


def test_a_410_switches_the_webhook_off_and_owners_hear(bot, webhook, hooks, mailbox):
    hooks.replies = [(410, {})]
    bot.buy(cast.product()), bot.buy(cast.product())
    tasks.notify(), tasks.notify()

    assert (len(hooks.posts), Webhook.objects.get().active) == (1, False)
    assert Event.objects.get(action="webhook.changed").actor == "kavach:system"
    assert mailbox.subjects("owner") == ["The webhook Payments was switched off"]
    waiting = Delivery.objects.filter(lane=webhook.id)
    assert sorted(waiting.values_list("status", flat=True)) == ["failed", "pending"]


@pytest.mark.parametrize("reply", [(200, {}), (503, {}), (429, {"Retry-After": "60"})])
def test_a_clock_that_stepped_forward_and_back_silences_nothing(calendar, webhook, hooks, reply):
    hooks.replies = [reply]
    calendar.shift(timedelta(hours=1))
    alerts(), tasks.notify(), alerts()
    calendar.shift(timedelta(hours=-1))
    alerts(), tasks.notify()

    assert Delivery.objects.filter(status="sent").count() == 3
