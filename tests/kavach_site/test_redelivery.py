"""A broker may deliver a message twice, and a second scheduler sends every periodic one again."""

from datetime import timedelta
from functools import partial
from unittest import mock

import pytest
from django.apps import apps
from django.conf import settings

from agents.lab.evals.records import CARRY_OUT
from agents.models.evals import NIGHTLY_TASK
from agents.runs.create import run_create
from agents.runs.plan import Plan
from approvals.notify.manage import webhook_set
from kavach_site.celery import app
from kernel import clock
from kernel.models import Order
from tests.approvals.receivers import Hooks
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.races import race

pytestmark = pytest.mark.django_db(transaction=True)

# They say when a job last ran, so every delivery moves them.
CLOCKS = {"Heartbeat", "Lane"}
# An eval takes minutes, and its own tests show that a slot gets only one.
EVALS = {NIGHTLY_TASK, CARRY_OUT}
# Only Stripe's events send it, and tests/kernel/cards repeats those.
CARDS = {"kernel.ask_card"}


def in_turn(*deliveries):
    for deliver in deliveries:
        deliver()


def all_rows():
    models = (model for model in apps.get_models() if model.__name__ not in CLOCKS)
    return {model: list(model.objects.order_by("pk").values()) for model in models}


@pytest.fixture
def broker():
    """The messages that wait. Tasks add theirs to it."""
    app.loader.import_default_modules()
    messages = []
    with mock.patch.object(
        app, "send_task", lambda name, args=(), *_, **__: messages.append((name, *args))
    ):
        yield messages


def tick(broker, twice):
    """Delivers every periodic message, and all that follow from them, twice. Returns them."""
    broker += [(entry["task"],) for entry in settings.CELERY_BEAT_SCHEDULE.values()]
    delivered = []
    while broker:
        name, *arguments = message = broker.pop(0)
        twice(*[partial(app.tasks[name], *arguments)] * 2)
        delivered.append(message)
    return delivered


@pytest.mark.parametrize(
    "twice", [in_turn, pytest.param(race, marks=pytest.mark.postgres, id="at_once")]
)
def test_every_task_delivered_twice_has_no_second_effect(broker, time_machine, twice):
    time_machine.move_to(clock.now())
    bot = cast.buyer()
    for seller, price in (("north", 70_00), ("south", 72_00)):
        cast.product("Floor Lamp", price, seller=seller)
    with Hooks() as hooks:
        webhook_set(actor=cast.owner(), name="Payments", url=hooks.url)
        abandoned = bot.buy(cast.product("Desk", 1_500_00, stock=1))
        run = run_create(mandate=bot.mandate, plan=Plan(goal="one floor lamp", seed=1))
        time_machine.shift(timedelta(days=3))

        delivered = tick(broker, twice) + tick(broker, twice)
        settled = all_rows()
        broker += delivered
        tick(broker, twice)

    assert all_rows() == settled
    ours = {name for name in app.tasks if not name.startswith("celery.")}
    assert {name for name, *_ in delivered} == ours - EVALS - CARDS
    run.refresh_from_db()
    states = dict(Order.objects.values_list("id", "state"))
    assert states == {abandoned.id: "EXPIRED", run.order_id: "SETTLED"}
    assert hooks.events(abandoned.id).count("order.expired") == 1
    assert hooks.events(run.order_id) == ["order.settled"]
    assert_books_agree()
