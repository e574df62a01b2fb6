import pytest

from agents.models.runs import Run
from agents.runs import create
from agents.runs.execute import run_advance, run_execute
from kernel.models import Order
from kernel.services.agents import agent_revoke_key, agent_rotate_key
from kernel.services.freezes import freeze_set
from kernel.services.mandates import mandate_revoke
from tests.support import cast
from tests.support.api import Api


@pytest.fixture
def bot(db):
    cast.product("Floor Lamp", 70_00)
    return cast.buyer()


def start(bot, key="k"):
    return Api(bot).post("/runs", {"mandate_id": bot.mandate.id, "goal": "a floor lamp"}, key=key)


def freeze(*, actor, agent_id):
    freeze_set(actor=cast.operator(), scope="agent", target_id=agent_id, frozen=True, reason="Odd")


@pytest.mark.parametrize("opened", [False, True])
@pytest.mark.parametrize("stop", [agent_revoke_key, agent_rotate_key, freeze])
def test_a_queued_run_stops_with_its_key_or_a_freeze(bot, stop, opened):
    run_id = start(bot).json()["id"]
    if opened:
        run_advance(run_id=run_id)
    stop(actor=cast.owner(), agent_id="bot")
    run_execute(run_id=run_id)
    assert Run.objects.get().exit == "stopped"
    assert not Order.objects.exists()


def test_a_run_from_before_keys_were_noted_stops_on_revocation(bot):
    run_id = start(bot).json()["id"]
    Run.objects.update(key_hash="")
    agent_revoke_key(actor=cast.owner(), agent_id="bot")
    run_execute(run_id=run_id)
    assert Run.objects.get().exit == "stopped"


def test_a_frozen_agent_starts_no_run_but_its_retry_is_answered(bot):
    start(bot, "first")
    freeze(actor=None, agent_id="bot")
    refused = start(bot, "second")
    assert (refused.status_code, refused.json()["code"]) == (403, "frozen")
    assert start(bot, "first").status_code == 202


def test_an_agent_has_only_so_many_runs_at_work(bot):
    replies = [start(bot, f"k{n}") for n in range(create.MAX_UNFINISHED + 1)]
    assert [each.status_code for each in replies[-2:]] == [202, 403]
    assert start(cast.buyer("other")).status_code == 202
    run_execute(run_id=replies[0].json()["id"])
    assert start(bot, "later").status_code == 202


def test_runs_that_never_open_an_errand_count_against_the_hour(bot):
    cast.set_policy("main", "[limits]\nerrands_per_hour = 2")
    mandate_revoke(actor=cast.owner(), mandate_id=bot.mandate.id)
    for key in ("first", "second"):
        run_execute(run_id=start(bot, key).json()["id"])
    assert start(bot, "third").json()["code"] == "limit_reached"
