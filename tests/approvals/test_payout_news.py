"""Who hears of a payout: webhooks of each step, the supplier once, operators of trouble."""

import json
from datetime import timedelta

import pytest
from prometheus_client import CollectorRegistry

from approvals.models import Delivery, Webhook
from approvals.notify.manage import webhook_set
from kavach_client.models import Order as ClientOrder
from kavach_site import tasks
from kavach_site.mcp.replies import order_reply
from kavach_site.operations.metrics import KavachCollector
from kernel.orders.describe import order_view
from kernel.orders.payout_attempts import Movement, unmatched_record
from kernel.orders.refunds import order_refund
from kernel.services import payouts, reconciliation
from kernel.services.payout_methods import wallet_set_payouts
from tests.approvals.doors import card_of, words
from tests.support import cast
from tests.support.paying import IBAN, OTHER_IBAN, set_account, set_terms

pytestmark = pytest.mark.usefixtures("worker_at_hand")


@pytest.fixture
def item(bot):
    product = cast.product(price=10_000)
    wallet_set_payouts(actor=cast.owner(), wallet_id="main", method="external")
    set_account(iban=IBAN)
    return product


def act(service, order, **arguments):
    return service(actor=cast.operator(), payout_id=order.id, **arguments)


def hook(hooks, name, *topics, **options):
    return webhook_set(actor=cast.owner(), name=name, url=hooks.url, topics=topics, **options)


def queued(name):
    deliveries = Delivery.objects.filter(to=name).order_by("due_at", "id")
    return [json.loads(each.body) for each in deliveries]


def test_each_step_is_told_once_in_order_as_it_stood_even_to_a_hook_that_was_off(bot, item, hooks):
    hook(hooks, "Books", "payouts")
    Webhook.objects.update(active=False)
    order = bot.buy(item)
    act(payouts.payout_claim, order)
    act(payouts.payout_fail, order, reason="Bank said no")
    order_refund(actor=cast.operator(), order_id=order.id, amount=1_000, reason="Dented")
    act(payouts.payout_retry, order)
    act(payouts.payout_confirm, order, reference="T-1")
    tasks.notify()
    act(payouts.payout_fail, order, reason="Closed", returned=True)
    tasks.notify()
    assert hooks.posts == []
    Webhook.objects.update(active=True)
    tasks.notify()

    placed, *steps = queued("Books")
    assert (placed["type"], len(hooks.posts)) == ("order.placed", 8)
    states = ["due", "sent", "failed", "due", "sent", "paid", "returned"]
    assert [each["type"] for each in steps] == [f"payout.{state}" for state in states]
    told = [each["data"]["payout"] for each in steps]
    assert [each["state"] for each in told] == states
    assert [each["amount"] for each in told] == [10_000] * 3 + [9_000] * 4
    assert (told[2]["reason"], told[5]["reference"]) == ("Bank said no", "T-1")
    assert [each["step"] for each in told] == sorted({each["step"] for each in told})
    assert IBAN not in str(steps)


def test_a_receiver_that_pays_hears_nothing_and_a_chat_hears_how_an_approval_ended(
    bot, item, hooks
):
    hook(hooks, "Payments", "answers", "orders", "refunds")
    hook(hooks, "Chat", "answers", format="slack")
    bot.buy(item)
    cast.approve(bot.buy(cast.product("Desk", 150_000)))
    tasks.notify()
    (chat,) = queued("Chat")
    assert (queued("Payments"), "Approved by" in chat["text"]) == ([], True)
    assert "Paid" not in chat["text"]


def remittances(mailbox):
    return [mail.get_content() for mail in mailbox.mails if "Remittance" in mail["Subject"]]


def test_the_supplier_gets_one_note_when_it_is_paid(bot, item, mailbox):
    set_terms(email="sales@example.com")
    order = bot.buy(item)
    order_refund(actor=cast.operator(), order_id=order.id, amount=1_000, reason="Dented")
    act(payouts.payout_claim, order)
    tasks.notify()
    assert remittances(mailbox) == []
    for _ in range(2):
        act(payouts.payout_report, order, paid=True, reference="T-1")
        tasks.notify()
    (note,) = remittances(mailbox)
    for expected in ("paid 90.00 USD", "DE ••••3000", order.purchase_order, "T-1", "10.00 USD"):
        assert expected in note
    assert [each for each in (IBAN, order.mandate_id, "bot") if each in note] == []


def test_a_note_that_is_no_longer_true_is_not_sent(bot, item, mailbox):
    set_terms(email="sales@example.com")
    order = bot.buy(item)
    act(payouts.payout_confirm, order, reference="T-1")
    act(payouts.payout_fail, order, reason="Closed", returned=True)
    tasks.notify()
    assert remittances(mailbox) == []
    act(payouts.payout_retry, order)
    act(payouts.payout_confirm, order, reference="T-2")
    tasks.notify()
    (note,) = remittances(mailbox)
    assert "-1, which came back to us" in note


def test_operators_hear_of_each_kind_of_trouble_once(bot, item, hooks, calendar):
    *failed, silent = (bot.buy(cast.product(name, 100)) for name in ("Pen", "Ink", "Pad"))
    for order in (*failed, silent):
        act(payouts.payout_claim, order)
    for order in failed:
        act(payouts.payout_fail, order, reason="Bank said no")
    set_account(iban=OTHER_IBAN)
    unmatched_record("main", Movement("bank-1", "", True, 700, "USD"))
    reconciliation.payouts_hold_for_restore()
    hook(hooks, "Alerts", "alerts")
    for _ in range(3):
        tasks.warn(), tasks.notify()
        calendar.shift(timedelta(days=3))
    assert sorted(each["data"]["subject"] for each in queued("Alerts")) == [
        "Money matches no payout: 1 on wallet main",
        "Payouts failed or came back: 2 on wallet main",
        "Payouts from wallet main wait until it is reconciled",
        "Payouts wait for a choice of account: 2 on wallet main",
        "Payouts were sent, and nothing has been heard: 1 on wallet main",
    ]


def test_agents_and_metrics_see_the_state(bot, item):
    view = order_view(bot.buy(item))
    assert order_reply(view).body["payout"]["state"] == "due"
    assert ClientOrder.model_validate_json(view.model_dump_json()).payout.amount == 10_000
    (registry := CollectorRegistry()).register(KavachCollector())
    labels = {"mode": "live", "state": "due"}
    assert registry.get_sample_value("kavach_payouts", labels) == 1


def test_a_card_says_where_and_when_the_seller_is_paid(bot, item, ana):
    set_terms(pay="on-receipt", net_days=30)
    card = words(card_of(ana, bot.buy(item, 11)))
    assert "30 days after the goods are received, to DE ••••3000" in card
