"""What the company's payment system is told."""

import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from standardwebhooks import Webhook as Verifier

from approvals.models import Delivery, Topic, Webhook
from approvals.notify.lanes import due
from approvals.notify.manage import deliveries_retry, delivery_retry, webhook_set
from approvals.notify.settlements import settlements_withdraw
from approvals.selectors import undelivered
from kavach_site import tasks
from kernel.errors import ConflictError
from kernel.models import Order
from kernel.orders import identity
from kernel.orders.refunds import order_refund
from kernel.services.freezes import freeze_set
from kernel.services.keys import key_rotate
from kernel.services.sellers import seller_update
from marketplace.models import Product
from tests.approvals.doors import page_of, signed_in
from tests.support import cast
from tests.support.processes import eventually
from tests.support.races import race, someone_waits_for_my_lock

pytestmark = pytest.mark.usefixtures("worker_at_hand", "calendar")


@pytest.fixture
def paid(bot, webhook):
    return bot.buy(cast.product("Lamp", 10_000, sku="L-1", attributes={"colour": "red"}))


def refund(order, amount=None):
    order_refund(actor=cast.operator(), order_id=order.id, reason="Dented", amount=amount)


def freeze(scope, target_id, frozen):
    freeze_set(actor=cast.operator(), scope=scope, target_id=target_id, frozen=frozen, reason="Odd")


def switch(webhook, active):
    webhook_set(actor=cast.owner(), webhook_id=webhook.id, name=webhook.name, active=active)


def test_each_refund_is_told_once_to_those_who_take_refunds(paid, hooks):
    others = [topic for topic in Topic if topic != Topic.REFUNDS]
    webhook_set(actor=cast.owner(), name="Older", url=hooks.url, topics=others)
    tasks.notify()
    refund(paid, 1_000), refund(paid, 2_000)
    tasks.notify()
    refund(paid)
    tasks.notify()

    assert hooks.events() == ["order.settled"] * 2 + ["order.refunded"] * 3
    told = [post.json["data"] for post in hooks.posts[2:]]
    assert [(each["refund"]["amount"], each["refunded"]) for each in told] == [
        (1_000, 3_000),
        (2_000, 3_000),
        (7_000, 10_000),
    ]
    assert {each["purchase_id"] for each in told} == {hooks.posts[0].json["data"]["purchase_id"]}


@pytest.mark.parametrize("first_reply", [None, 503, 410])
def test_a_full_refund_withdraws_an_undelivered_settlement(
    calendar, paid, webhook, hooks, first_reply
):
    if first_reply:
        hooks.replies = [(first_reply, {})]
        tasks.notify(), hooks.posts.clear()
    refund(paid, 4_000), refund(paid)
    switch(webhook, True)
    deliveries_retry(actor=cast.operator())
    calendar.shift(timedelta(days=1))
    tasks.notify()

    # The refunds are told all the same: an attempt that seemed to fail may have been paid.
    assert hooks.events() == ["order.refunded"] * 2
    settlement = Delivery.objects.get(event="order.settled")
    assert (settlement.status, undelivered().count()) == ("withdrawn", 0)
    with pytest.raises(ConflictError, match="refunded in full"):
        delivery_retry(actor=cast.operator(), delivery_id=settlement.id)


def test_a_late_settlement_says_what_was_refunded_meanwhile(calendar, paid, webhook, hooks):
    hooks.replies = [(503, {})]
    tasks.notify()
    refund(paid, 4_000)
    calendar.shift(5)
    tasks.notify()

    first, again = (post for post in hooks.posts if post.json["type"] == "order.settled")
    data = Verifier(webhook.secret).verify(again.body, again.headers)["data"]
    assert (data["total"], data["refunded"]) == (10_000, 4_000)
    assert again.headers["webhook-id"] == first.headers["webhook-id"]
    assert "order.refunded" in hooks.events()


@pytest.mark.parametrize(
    "covering", [("all", ""), ("wallet", "main"), ("agent", "bot"), ("seller", "shop")]
)
def test_a_freeze_holds_a_settlement_until_it_is_lifted(calendar, paid, hooks, covering):
    other = cast.buyer("other", "second").buy(cast.product(seller="stall"))
    freeze(*covering, True)
    tasks.notify(), calendar.shift(timedelta(days=5)), tasks.notify()
    assert hooks.events(paid.id) == []
    assert hooks.events(other.id) == ([] if covering[0] == "all" else ["order.settled"])

    freeze(*covering, False)
    tasks.notify()

    assert hooks.events(paid.id) == ["order.settled"]
    assert Delivery.objects.get(order=paid).attempts == 1


def test_a_freeze_stops_a_turn_that_is_under_way(bot, paid, hooks, monkeypatch):
    bot.buy(cast.product())
    record = Delivery.objects.bulk_update
    monkeypatch.setattr(
        Delivery.objects, "bulk_update", lambda *rows: (record(*rows), freeze("all", "", True))
    )
    tasks.notify()

    assert hooks.events() == ["order.settled"]


def test_money_waits_for_a_webhook_that_is_off_and_requests_do_not(calendar, bot, webhook, hooks):
    switch(webhook, False)
    asked, unasked = cast.approve(bot.buy(cast.product(price=150_000))), bot.buy(cast.product())
    refund(asked, 500)
    tasks.notify(), calendar.shift(timedelta(days=40)), tasks.notify(), tasks.prune()
    assert not hooks.posts

    switch(webhook, True)
    tasks.notify()

    assert hooks.events(asked.id) == ["order.settled", "order.refunded"]
    assert hooks.events(unasked.id) == ["order.settled"]


def test_products_are_given_as_bought_where_nobody_was_asked(bot, paid, hooks):
    lamp = Product.objects.get()
    Product.objects.update(title="Since renamed")
    tasks.notify()

    (product,) = hooks.posts[0].json["data"]["products"]
    assert product == product | (
        {
            "id": lamp.id,
            "seller_id": "shop",
            "sku": "L-1",
            "title": "Lamp",
            "category": "",
            "attributes": {"colour": "red"},
            "category_checked": False,
            "checked_attributes": [],
            "list_price": 10_000,
        }
    )


def test_a_purchase_that_is_retried_after_a_restore_keeps_its_purchase_id(bot, webhook, hooks):
    quote = bot.quote(cast.product())
    with transaction.atomic():  # what a restore forgets
        bot.order(quote, key="once")
        tasks.notify()
        transaction.set_rollback(True)
    bot.order(quote, key="once")
    rival = cast.buyer("rival")
    rival.order(rival.quote(cast.product()), key="once")
    tasks.notify()

    lost, retried, rivals = (post.json["data"] for post in hooks.posts)
    assert lost["id"] != retried["id"]
    assert lost["purchase_id"] == retried["purchase_id"] != rivals["purchase_id"]


def test_the_derivation_of_a_purchase_id_never_changes(monkeypatch):
    ring = identity.keyring().model_copy(update={"origin": "kavach/0"})
    monkeypatch.setattr(identity, "keyring", lambda: ring)
    assert (
        identity.purchase_id(Order(agent_id="bot", idempotency_key="k"))
        == "14a1c7e3c7a94fbd938765f1fb18c262"
    )


def stored_webhook():
    with connection.cursor() as cursor:
        cursor.execute("SELECT url, secret FROM approvals_webhook")
        return " ".join(cursor.fetchone())


def test_the_database_alone_gives_neither_secret_nor_address(keys_restored, paid, webhook, hooks):
    assert webhook.secret.removeprefix("whsec_") not in stored_webhook()
    assert "s3cret" not in stored_webhook()
    assert Webhook.objects.get(url=hooks.url) == webhook

    key_rotate(actor=cast.owner())
    tasks.notify()

    Verifier(webhook.secret).verify(hooks.posts[0].body, hooks.posts[0].headers)


def test_a_secret_that_was_altered_signs_nothing(paid, hooks):
    with connection.cursor() as cursor:
        cursor.execute("UPDATE approvals_webhook SET secret = secret || 'AAAA'")
    tasks.notify()

    assert not hooks.posts
    assert "cannot be decrypted" in undelivered().get().error


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_a_settlement_that_is_delivered_as_it_is_withdrawn_stays_sent(paid, hooks):
    hooks.replies = [(503, {})]
    tasks.notify(), refund(paid)
    settlement, written = Delivery.objects.filter(event="order.settled"), threading.Event()

    @transaction.atomic
    def deliver():
        settlement.update(status="sent")
        written.set()
        eventually(someone_waits_for_my_lock)

    race(deliver, lambda: written.wait(30) and settlements_withdraw())
    assert settlement.get().status == "sent"


def test_owners_hear_who_changed_a_payee_each_time(paid, hooks, mailbox):
    cast.operator()
    for change in ({"payee": "mule"}, {"name": "Shop"}, {"payee": "shop"}, {"payee": "mule"}):
        seller_update(actor=cast.owner(), seller_id="shop", **change)
    cast.product(seller="toy", sandbox=True)
    seller_update(actor=cast.owner(), seller_id="toy", payee="play")
    tasks.notify()

    assert mailbox.subjects("owner") == ["The payee of seller shop was changed"] * 3
    assert len(mailbox.mails) == hooks.events().count("staff.alert") == 3
    said = "owner changed the payee of seller shop from 'shop' to 'mule'."
    assert said in mailbox.mails[0].get_content()
    assert said in hooks.posts[0].json["data"]["text"]


def test_the_console_says_which_settlements_are_held_or_withdrawn(bot, paid):
    held = bot.buy(cast.product())
    freeze("all", "", True), refund(paid)
    tasks.notify()
    console = signed_in(cast.operator())

    for outcome, order, badge in (("held", held, "Held"), ("withdrawn", paid, "Withdrawn")):
        page = page_of(console.get("/admin/approvals/delivery/", {"outcome": outcome}))
        (row,) = page.select("#result_list tbody tr")
        assert Delivery.objects.get(order=order, event="order.settled").id in str(row)
        assert badge in row.text
        record = console.get(row.a["href"]).text
        assert ("It waits because" in record, "Retry now" in record) == (order == held, False)


@pytest.mark.postgres
def test_the_next_of_a_backlog_is_found_without_reading_every_order(paid, webhook):
    times = {"due_at": paid.created_at, "created_at": paid.created_at}
    Delivery.objects.bulk_create(
        Delivery(id=f"msg_{n}", event="order.settled", order=paid, lane=webhook.id, **times)
        for n in range(2_000)
    )
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE approvals_delivery")
    plan = due().order_by("due_at", "id")[:1].explain()
    assert plan.count("hashed SubPlan") == 1  # the webhooks that are switched off
