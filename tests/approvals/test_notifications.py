from datetime import timedelta
from threading import Event

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from approvals.models import Delivery, Topic
from approvals.notify import news, staff_alert
from approvals.notify.lanes import lane_lease
from approvals.notify.manage import delivery_retry, webhook_set
from approvals.notify.notices import notices_drain
from approvals.notify.sending import BACK_OFF, lane_deliver
from approvals.selectors import undelivered
from kavach_site import tasks
from kernel import clock
from kernel.models import Notice
from kernel.services.agents import agent_add
from kernel.services.heartbeats import heartbeat_record
from kernel.services.mandates import mandate_grant
from kernel.services.sellers import seller_update
from tests.approvals.doors import TWO_PEOPLE
from tests.support import cast
from tests.support.processes import eventually, free_port
from tests.support.races import race, someone_waits_for_my_lock

pytestmark = pytest.mark.usefixtures("worker_at_hand")


def test_approvers_are_mailed_the_request_a_reminder_and_the_end(calendar, order, mailbox):
    cast.approver("ben"), cast.auditor()
    cast.set_policy("main", TWO_PEOPLE)
    tasks.notify()
    cast.approve(order, cast.approver("ben"))
    calendar.shift(timedelta(hours=35))
    tasks.notify()
    assert len(mailbox.mails) == 2
    calendar.shift(timedelta(hours=2))
    tasks.notify(), tasks.notify()
    cast.approve(order, cast.approver("ana"))
    tasks.notify()

    asked, reminded, paid = (
        f"{lead}: 1,500.00 USD to shop"
        for lead in ("Approval needed", "Still waiting for approval", "Charged")
    )
    assert mailbox.subjects("ana") == [asked, reminded, paid]
    assert mailbox.subjects("ben") == [asked, paid]
    assert len(mailbox.mails) == 5
    text = mailbox.mails[0].get_content()
    assert f"http://127.0.0.1:8080/inbox/{order.id}/" in text
    assert '2 x "Wicker Bowl" at 750.00 USD' in text


def test_people_to_whom_a_new_policy_hands_a_request_are_mailed(order, mailbox):
    tasks.notify()
    cast.approver("fay", "finance")
    cast.set_policy("main", '[[review.tiers]]\ngroup = "finance"')
    tasks.notify()

    assert [mail["To"] for mail in mailbox.mails] == ["ana@example.com", "fay@example.com"]


def test_those_whose_approval_no_longer_counts_are_asked_again(
    calendar, bot, webhook, hooks, mailbox
):
    ben, heater = cast.approver("ben"), cast.product(price=150_000)
    cast.set_policy("main", TWO_PEOPLE)
    first = bot.buy(heater)
    tasks.notify()
    old_digest = cast.approve(first, ben).digest
    second = bot.buy(heater)
    tasks.notify()
    cast.set_policy("main", f"{TWO_PEOPLE}\n")  # decides it again, with nothing new to say
    tasks.notify()
    calendar.shift(timedelta(hours=37))
    tasks.notify()

    def leads(name):
        mail = Delivery.objects.filter(order=first, to=f"{name}@example.com", status="sent")
        return [each.subject.partition(":")[0] for each in mail.order_by("created_at")]

    asked, reminded = "Approval needed", "Still waiting for approval"
    assert leads("ben") == [asked, "Approval needed again", reminded]
    assert leads("ana") == [asked, reminded]
    (again,) = (mail for mail in mailbox.mails if "again" in mail["Subject"])
    assert "your approval no longer counts" in again.get_content()
    assert f"/inbox/{first.id}/" in again.get_content()
    first.refresh_from_db()
    requests = [post.json["data"] for post in hooks.posts if "requested" in post.json["type"]]
    digests = [each["approval"]["digest"] for each in requests if each["id"] != second.id]
    assert digests == [old_digest, first.digest]
    assert old_digest != first.digest


def test_terms_that_change_before_anyone_is_told_are_told_once(bot, webhook, hooks):
    heater = cast.product(price=150_000)
    first, _ = bot.buy(heater), bot.buy(heater)
    assert Notice.objects.filter(order=first, kind=Notice.Kind.REQUESTED).count() == 2
    tasks.notify()

    assert hooks.events(first.id) == ["approval.requested"]


def test_names_stay_text_in_mail_and_chat(order, mailbox, hooks):
    webhook_set(actor=cast.owner(), name="Chat", url=hooks.url, format="slack")
    seller_update(
        actor=cast.owner(), seller_id="shop", name="दुकान <!channel> &\r\nBcc: a@b.example"
    )
    tasks.notify()

    assert mailbox.subjects("ana") == [
        "Approval needed: 1,500.00 USD to दुकान <!channel> & Bcc: a@b.example"
    ]
    (post,) = hooks.posts
    assert list(post.json) == ["text"]
    assert "दुकान &lt;!channel&gt; &amp;" in post.json["text"]
    assert post.json["text"].endswith(f"/inbox/{order.id}/")


def test_a_mailbox_that_refuses_holds_up_no_other(calendar, order, mailbox):
    cast.approver("ben"), cast.approver("cy")
    mailbox.refusals = {"ana@example.com": "550 5.1.1 No such user", "ben@example.com": "451 Later"}
    tasks.notify()
    mailbox.refusals.clear()
    calendar.shift(BACK_OFF[0])
    tasks.notify()

    assert [mail["To"] for mail in mailbox.mails] == ["cy@example.com", "ben@example.com"]
    assert (undelivered().get().to, undelivered().get().status) == ("ana@example.com", "failed")


def test_webhooks_are_signed_and_say_whom_to_pay(calendar, bot, order, webhook, hooks):
    tasks.notify()
    calendar.shift(timedelta(hours=37))
    tasks.notify()
    cast.approve(order)
    small = bot.buy(cast.product("दीया", 500))
    tasks.notify(), tasks.notify()

    assert hooks.events(order.id) == ["approval.requested", "approval.reminder", "order.settled"]
    assert hooks.events(small.id) == ["order.settled"]
    post = hooks.posts[2]
    paid = Verifier(webhook.secret).verify(post.body, post.headers)["data"]
    assert (paid["payee"], paid["total"], paid["currency"]) == ("shop", 150_000, "USD")
    assert paid["receipt"]
    with pytest.raises(WebhookVerificationError):
        Verifier(webhook.secret).verify(post.body + b" ", post.headers)


def test_a_webhook_hears_only_its_topics_and_no_sandbox_unless_it_asks(bot, order, hooks):
    owner = cast.owner()
    webhook_set(actor=owner, name="Live", url=hooks.url, topics=[Topic.ORDERS])
    webhook_set(actor=owner, name="Play", url=hooks.url, topics=[Topic.ORDERS], sandbox=True)
    webhook_set(actor=owner, name="Off", url=hooks.url, topics=[Topic.REQUESTS], active=False)
    cast.wallet("play", sandbox=True)
    agent, key = agent_add(actor=owner, agent_id="toy", sandbox=True)
    mandate = mandate_grant(actor=owner, agent_id="toy", wallet_id="play", budget=1_000)
    cast.Buyer(agent, key, mandate).buy(cast.product(price=500, seller="stall", sandbox=True))
    cast.approve(order)
    tasks.notify()

    assert list(Delivery.objects.values_list("to", "subject")) == [
        ("Play", "[Sandbox] Paid: 5.00 USD to stall")
    ]


def test_a_failing_webhook_backs_off_gives_up_and_can_be_retried(calendar, order, webhook, hooks):
    cast.approve(order)
    Notice.objects.filter(kind="requested").delete()
    hooks.replies = [(500, {})] * (len(BACK_OFF) + 1)
    for attempts, wait in enumerate([*BACK_OFF, BACK_OFF[-1]], start=1):
        tasks.notify(), tasks.notify()
        assert len(hooks.posts) == attempts
        calendar.shift(wait)
    tasks.notify()
    failed = undelivered().get()
    assert (failed.status, failed.error) == ("failed", "It answered 500 Internal Server Error.")

    delivery_retry(actor=cast.operator(), delivery_id=failed.id)
    tasks.notify()

    assert not undelivered().exists()
    assert {post.headers["webhook-id"] for post in hooks.posts} == {failed.id}
    Verifier(webhook.secret).verify(hooks.posts[-1].body, hooks.posts[-1].headers)


@pytest.mark.parametrize(
    ("reply", "status", "wait", "cause"),
    [
        ((410, {}), "failed", 0, "410 Gone"),
        ((429, {"Retry-After": "600"}), "pending", 600, "429"),
        ((429, {}), "pending", 30, "429"),
        ((503, {"Retry-After": "soon"}), "pending", 5, "503"),
        ((307, {"Location": "/elsewhere"}), "pending", 5, "Redirects are not followed"),
    ],
)
def test_a_receivers_reply_is_heeded(calendar, order, webhook, hooks, reply, status, wait, cause):
    hooks.replies = [reply]
    before = clock.now()
    tasks.notify()

    delivery = undelivered().get()
    assert (delivery.status, len(hooks.posts)) == (status, 1)
    assert before <= delivery.due_at - timedelta(seconds=wait) <= clock.now()
    assert cause in delivery.error


def test_a_dead_address_holds_up_no_other_and_its_path_is_not_told(order, webhook, hooks):
    webhook_set(actor=cast.owner(), name="Dead", url=f"http://127.0.0.1:{free_port()}/s3cret")
    tasks.notify()

    assert hooks.events() == ["approval.requested"]
    assert undelivered().get().error == "It could not be reached."


def test_what_a_dead_worker_was_sending_goes_out_after_its_lease(calendar, order, webhook, hooks):
    with lane_lease(webhook.id):
        tasks.notify(), lane_deliver(webhook.id)
        assert not hooks.posts

        calendar.shift(30)
        tasks.notify()

    assert hooks.events() == ["approval.requested"]


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_rival_workers_send_each_message_once(bot, webhook, hooks):
    for _ in range(5):
        bot.buy(cast.product(price=110_000))

    race(*[tasks.notify] * 4)
    tasks.notify()

    assert hooks.events() == ["approval.requested"] * 5


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_an_outcome_does_not_overtake_a_request_that_a_slow_worker_holds(
    bot, webhook, hooks, monkeypatch
):
    order = bot.buy(cast.product(price=110_000))
    claimed, rival_done = Event(), Event()

    def slowly(card, webhooks):
        claimed.set()
        eventually(lambda: rival_done.is_set() or someone_waits_for_my_lock())
        return news.requested(card, webhooks)

    def rival():
        claimed.wait(30)
        notices_drain()
        rival_done.set()

    cast.approve(order, cast.approver("ana"))
    monkeypatch.setitem(news.BY_KIND, Notice.Kind.REQUESTED, slowly)
    monkeypatch.setattr("approvals.notify.notices._BATCH", 1)
    race(notices_drain, rival)
    tasks.notify()

    assert hooks.events() == ["approval.requested", "order.settled"]


def test_notices_that_nobody_wants_are_drained_in_batches_unread(bot):
    paid = bot.buy(cast.product(price=500))
    Notice.objects.bulk_create(
        Notice(order=paid, kind="ended", created_at=clock.now()) for _ in range(500)
    )

    with CaptureQueriesContext(connection) as queries:
        notices_drain()

    assert not Notice.objects.exists()
    assert len(queries) < 25


def test_an_alert_reaches_operators_and_webhooks_once(webhook, hooks, mailbox):
    cast.operator()
    for _ in range(2):
        staff_alert(key="eval:7", subject="An eval\nfailed", text="Gate 2")
        tasks.notify()

    assert (mailbox.subjects("operator"), len(mailbox.mails)) == (["An eval failed"], 1)
    assert hooks.events() == ["staff.alert"]


@pytest.mark.parametrize("job", ["audit", "seal"])
def test_a_failed_audit_alerts_daily_until_it_passes(calendar, webhook, hooks, job):
    for ok, alerts in [(True, 0), (False, 1), (False, 2), (True, 2)]:
        heartbeat_record(job, ok=ok, detail="A row was altered.")
        tasks.notify(), tasks.notify()
        assert len(hooks.posts) == alerts
        calendar.shift(timedelta(days=1))

    assert "A row was altered." in hooks.posts[0].json["data"]["text"]


def test_operators_hear_when_too_few_people_can_approve(order, mailbox):
    cast.operator()
    cast.set_policy("main", TWO_PEOPLE)
    tasks.notify()

    assert mailbox.subjects("operator") == ["Orders on wallet main cannot be approved"]


def test_sent_messages_are_forgotten_after_a_month_and_failures_kept(calendar, webhook, hooks):
    hooks.replies = [(200, {}), (410, {})]
    for key in "ab":
        staff_alert(key=key, subject=key, text=key)
    tasks.notify(), tasks.prune()
    assert Delivery.objects.count() == 2

    calendar.shift(timedelta(days=31))
    tasks.prune()

    assert Delivery.objects.get().status == "failed"
