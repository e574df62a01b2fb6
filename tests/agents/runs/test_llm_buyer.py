import pytest

from agents.lab.sandbox.setup import sandbox_prepare
from agents.runs.create import run_create
from agents.runs.plan import Allowance, Plan
from kernel.models import Order
from tests.support.model_servers import ClaudeServer, OllamaServer, Say, sensible
from tests.support.sandbox import create, finish, phases, play

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def stand_ins():
    with ClaudeServer() as claude, OllamaServer() as ollama:
        yield {"claude": claude, "ollama": ollama}


@pytest.fixture
def model(request, stand_ins, settings):
    """Both addresses are the stand-ins', whichever backend is chosen."""
    chosen = stand_ins[getattr(request, "param", "ollama")]
    for server in (*stand_ins.values(), chosen):
        server.reset()
        for name, value in server.settings.items():
            setattr(settings, name, value)
    return chosen


def asks_for(request, field):
    return field in request.schema["properties"]


@pytest.mark.parametrize("model", ["claude", "ollama"], indirect=True)
def test_a_model_reads_bids_and_speaks_but_no_line_is_told_the_ceiling(model):
    report = play(budget=143_21)

    assert (report.buyer, report.order.state) == ("llm", "SETTLED")
    by_phase = {step.phase: step for step in reversed(report.story)}
    assert "warning" not in by_phase
    assert by_phase["intent"].source == by_phase["offer"].source == "model"
    assert by_phase["offer"].said_source == by_phase["reply"].said_source == "model"
    assert (report.usage.calls, report.usage.tokens > 0) == (len(model.requests), True)
    told = {asks_for(request, "line") for request in model.requests if "143.21" in request.text}
    assert told == {False}


@pytest.mark.parametrize("action", ["offer", "accept"])
def test_a_reckless_model_is_held_to_the_buyers_limits(model, action):
    reckless = Say({"action": action, "price": 149.0, "reason": "The seller insists."})
    model.respond = lambda request: reckless if asks_for(request, "action") else sensible(request)
    run = create(seller="seller_03", guardrails="off")

    report = finish(run)

    bids = [each.offer.lines[0].unit_price for each in run.errand.exchanges.all()]
    assert 0 < report.spent <= max(bids) <= 89_00 * 0.93


def test_nonsense_falls_back_to_rules_with_a_warning(model):
    model.respond = lambda request: Say("As an AI, I love shopping.")
    report = play()
    assert (report.order.state, "warning" in phases(report)) == ("SETTLED", True)
    assert {step.source for step in report.story} == {"rules"}


def test_a_line_that_leaves_out_its_price_is_replaced(model):
    stray = Say({"line": "I am afraid the H2 is not available in your area."})
    model.respond = lambda request: stray if asks_for(request, "line") else sensible(request)
    assert {step.said_source for step in play().story if step.round} == {"rules"}


def test_a_run_out_of_tokens_has_no_order(model):
    plan = Plan(
        goal="a kettle", seller_ids=("seller_01",), buyer="llm", allowance=Allowance(tokens=1)
    )
    report = finish(run_create(mandate=sandbox_prepare(), plan=plan))
    assert (report.exit, report.usage.calls, Order.objects.count()) == ("out_of_budget", 1, 0)


def test_with_no_model_on_the_llm_buyer_warns_and_uses_rules():
    report = play(buyer="llm")
    assert (report.order.state, phases(report)[1]) == ("SETTLED", "warning")
