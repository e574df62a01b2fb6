from datetime import timedelta

import pytest
import time_machine
from celery import current_app
from django.conf import settings
from django_celery_beat.models import IntervalSchedule, PeriodicTask

from agents.lab.evals.records import evaluation_end, evaluation_start
from agents.lab.sandbox.setup import sandbox_prepare
from agents.models import Run
from approvals.models import Delivery
from kavach_site import tasks
from kavach_site.console import concerns
from kavach_site.console.common.display import url_of
from kavach_site.console.dashboard import REFUSED_FOR
from kavach_site.console.figures import Figures
from kernel import clock
from kernel.models import Event, Order, State, Wallet
from kernel.rules.names import DECIDING_RULES
from kernel.services.audit import log_seal
from kernel.services.heartbeats import heartbeat_record
from kernel.text import new_id
from tests.console.reading import errors, filled_in, soup, words
from tests.support import cast

ATTENTION = "/admin/attention/"
WHY = {"reason": "Looked into it"}


@pytest.fixture
def operator(browse):
    return browse("operator")


def act(operator, label):
    url = soup(operator.get(ATTENTION)).find("a", string=label)["href"]
    return words(operator.post(url, WHY, follow=True))


@pytest.mark.parametrize("scope", ["agent", "seller", "wallet", "everything"])
def test_a_freeze_needs_a_reason_and_stops_what_is_waiting(shop, operator, scope):
    order = shop.waiting
    target = getattr(order, scope, None)
    freeze, unfreeze = (
        url_of(target, page) if target else f"/admin/{page}/" for page in ("freeze", "unfreeze")
    )
    assert "reason" in errors(operator.post(freeze, {"reason": " "}))
    page = words(operator.post(freeze, WHY, follow=True))
    order.refresh_from_db()
    assert [rule for rule, _ in cast.broken(order)] == ["GR-5"]
    assert ("no order can be paid" in page) == (scope == "everything")
    operator.post(unfreeze, WHY)
    assert shop.bot.buy(cast.product(seller="sofas")).state == State.SETTLED


def test_a_refund_page_sent_twice_refunds_once(shop, operator):
    url = url_of(shop.paid, "refund")
    form = filled_in(operator.get(url)) | WHY
    for _ in range(2):
        operator.post(url, form | {"amount": "50"})
    assert Wallet.objects.get().balance == 990_000
    rest = filled_in(operator.get(url)) | WHY
    assert rest["amount"] == ["100.00"]
    assert "Only 100.00 USD" in errors(operator.post(url, rest | {"amount": "101"}))["amount"]


def test_figures_keep_currencies_and_the_sandbox_apart(shop, operator):
    cast.wallet("yen", currency="JPY")
    cast.buyer("tokyo", "yen").buy(cast.product(price=700, currency="JPY"))
    cast.wallet("play", sandbox=True)
    cast.buyer("toy", "play").buy(cast.product(price=4_200, seller="toys", sandbox=True))
    operator.post(url_of(shop.paid, "refund"), {"amount": "20", "key": "k"} | WHY)
    with time_machine.travel(shop.waiting.created_at + timedelta(minutes=5), tick=False):
        cast.deny(shop.waiting)
        live, sandbox = Figures(sandbox=False, days=7), Figures(sandbox=True, days=7)
        assert {name: sum(days) for name, days in live.spend.items()} == {"JPY": 700, "USD": 13_000}
        assert live.outcomes == {State.SETTLED: 2, State.REFUSED: 1, State.DENIED: 1}
        assert live.refusals == {"GR-9": 1}
        assert live.protected == {"USD": 180_500}
        assert (live.median_wait, live.wait_bands) == (300, {1: 1})
        assert (sum(sandbox.spend["USD"]), sandbox.protected) == (4_200, {})
        assert "Spent 700 JPY 130.00 USD" in words(operator.get("/admin/"))
        assert "Spent 42.00 USD" in words(operator.get("/admin/?realm=sandbox&days=x"))


def test_retries_do_not_inflate_the_money_protected(shop):
    quote = shop.refused.quote
    shop.bot.order(quote, shop.refused.cart)
    assert Figures(sandbox=False, days=7).protected == {"USD": 30_500}
    shop.bot.order(quote)
    assert Figures(sandbox=False, days=7).protected == {"USD": 500}


def test_the_first_steps_are_ticked_off_by_live_records_only(browse):
    def done():
        return len(soup(browse("owner").get("/admin/")).select(".k-rows .k-good"))

    sandbox_prepare()
    assert done() == 0
    cast.wallet()
    assert done() == 1
    cast.buyer()
    assert done() == 3


def test_a_stuck_hold_is_released_and_logged(shop, browse):
    with time_machine.travel(shop.waiting.deadline + timedelta(minutes=2)):
        assert "holds released: 1." in act(browse("operator"), "Expire overdue orders")
    assert Wallet.objects.get().held == 0
    assert Event.objects.get(action="sweep.requested").actor == "operator"


def test_an_order_with_too_few_approvers_needs_attention_until_there_are_enough(shop, operator):
    cast.approver("ana")
    assert concerns.concerns_count() == 0
    cast.set_policy("main", "[[review.tiers]]\napprovers = 2")
    told = words(operator.get(ATTENTION))
    assert "1,500.00 USD to sofas Too few people can approve this: it takes 2" in told
    cast.approver("ben")
    assert concerns.concerns_count() == 0


def test_a_failed_check_is_on_every_page_until_it_passes(shop, operator, monkeypatch):
    queued = []
    monkeypatch.setattr(current_app, "send_task", lambda name, *_, **__: queued.append(name))
    heartbeat_record("audit", ok=False, detail="Event order:x #2 was changed.")
    assert "failed its last check" in words(operator.get(url_of(shop.paid)))
    assert "Event order:x #2 was changed." in act(operator, "Run it again")
    assert queued == ["kernel.audit"]
    heartbeat_record("audit")
    assert "failed its last check" not in words(operator.get(ATTENTION))


def test_an_operator_can_have_the_whole_log_verified(shop, operator, monkeypatch):
    monkeypatch.setattr(current_app, "send_task", lambda *_, **__: tasks.audit())
    page = "/admin/kernel/event/verify/"
    assert "has not passed yet" in words(operator.get(page))
    log_seal()
    tasks.audit()
    assert "last passed on" in words(operator.get(page))
    Order.objects.filter(pk=shop.paid.pk).update(payee="thief")
    tasks.audit()
    assert "failed its last check" not in words(operator.get(page))
    assert "failed its last check" in words(operator.post(page, follow=True))


def test_a_failed_run_and_an_undelivered_notice_can_be_seen_to(shop, operator):
    cast.approver()
    now, mandate = clock.now(), shop.bot.mandate
    Run.objects.create(
        id=new_id("run"),
        agent=mandate.agent,
        mandate=mandate,
        plan={},
        exit="failed",
        done=True,
        due_at=now,
        created_at=now,
    )
    Delivery.objects.create(
        id="msg_1",
        lane="mail",
        to="a@example.com",
        status="failed",
        error="Mailbox full",
        due_at=now,
        created_at=now,
    )
    assert concerns.concerns_count() == 2
    assert "A run of bot failed" not in act(operator, "Mark as seen")
    assert "Mailbox full Kavach keeps trying." in act(operator, "Send it again now")
    logged = Event.objects.filter(actor="operator").order_by("seq")
    assert [event.action for event in logged] == ["run.failure_seen", "delivery.retried"]


def test_a_failed_eval_needs_attention(operator):
    evaluation = evaluation_start(actor=cast.operator(), wallet=None, scenarios=40)
    evaluation_end(evaluation, "It broke off.")
    page = soup(operator.get(ATTENTION))
    assert "It broke off." in page.text
    assert operator.get(page.find("a", string="Run an eval now")["href"]).status_code == 200


def test_a_schedule_can_change_when_a_job_runs_and_nothing_else(operator):
    hourly = IntervalSchedule.objects.create(every=1, period="hours")
    job = PeriodicTask.objects.create(name="Report", task="reports.send", interval=hourly)
    url = url_of(job, "edit")
    for cron in ("daily", "61 * * * *", "0 0 30 2 *", "* * * * funday", "*/0 * * * *"):
        assert "cron" in errors(operator.post(url, {"cron": cron})), cron
    operator.post(url, {"cron": "0 3 * * 1", "task": "kernel.seal", "args": "[1]"})
    job.refresh_from_db()
    assert (job.crontab.hour, job.enabled, job.task, job.args) == ("3", False, "reports.send", "[]")
    assert Event.objects.get(action="schedule.changed").data["before"]["enabled"] is True

    name = next(iter(settings.CELERY_BEAT_SCHEDULE))
    fixed = PeriodicTask.objects.create(name=name, task="kernel.sweep", interval=hourly)
    assert "is fixed" in words(operator.post(url_of(fixed, "edit"), {"cron": "0 0 1 1 *"}))


@pytest.mark.parametrize(
    ("days", "meant"),
    [("7", {0}), ("5-7", {5, 6, 0}), ("1,7", {1, 0}), ("1-7/2", {1, 3, 5, 0}), ("sun", {0})],
)
def test_seven_is_sunday(operator, days, meant):
    hourly = IntervalSchedule.objects.create(every=1, period="hours")
    job = PeriodicTask.objects.create(name="Report", task="reports.send", interval=hourly)
    operator.post(url_of(job, "edit"), {"cron": f"0 3 * * {days}"})
    job.refresh_from_db()
    assert job.crontab.schedule.day_of_week == meant


def test_refusals_are_captioned_with_what_was_wrong(shop, operator):
    operator.post(url_of(shop.bot.agent, "freeze"), WHY)
    assert "GR-5 1 Something was expired, revoked or frozen" in words(operator.get("/admin/"))
    assert set(REFUSED_FOR) == set(DECIDING_RULES) - {"GR-12"}
