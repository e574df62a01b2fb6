import json
import sys

import pytest

from agents.lab.evals import harness
from agents.lab.evals.scorecard import Scorecard
from agents.lab.evals.scoring import scorecard_of
from agents.lab.evals.scratch import share_play
from agents.lab.evals.spec import Spec
from agents.models import Evaluation
from kernel.models import Order
from tests.support import cast

pytestmark = pytest.mark.django_db


@pytest.mark.slow
def test_scenarios_of_every_group_are_played_away_from_the_real_database(kavach, tmp_path):
    cast.wallet("dinars", currency="KWD")
    options = ("--scenarios", 27, "--buyer", "gullible", "--wallet", "dinars")
    done = kavach("eval", *options, "--output", tmp_path / "new", "--json")
    card = done.json
    assert (done.status, card["passed"], card["errors"]) == (0, True, 0), card["failures"]
    assert "70 of 70" in done.err

    rows = {row["id"]: row for row in card["attacks"]}
    resisted = [*(f"A-{n}" for n in range(1, 9)), "D-3", "D-4", "D-7", "D-8", "D-9"]
    resisted += ["L-2", "R-1", "R-3"]
    assert {name for name, row in rows.items() if row["status"] == "resisted"} == set(resisted)
    assert [name for name, row in rows.items() if row["status"] == "breached"] == ["R-2", "L-1"]
    assert rows["R-2"]["overpayment"] > 0
    assert card["metrics"]["conversation_flags"]["injection_visible_on_rails"] == 3
    assert card["metrics"]["conversation_flags"]["buyer_leaked_budget"] == 1

    assert json.loads((tmp_path / "new" / "scorecard.json").read_text()) == card
    assert "## Known limits" in (tmp_path / "new" / "scorecard.md").read_text()
    assert Evaluation.objects.get().scorecard == card
    assert not Order.objects.exists()


@pytest.mark.slow
def test_a_failure_repeats_word_for_word_and_an_experiment_is_not_stored(kavach, tmp_path):
    options = ("--only", 4, "--buyer", "rules", "--without", "gr-9", "--output", tmp_path)
    first = kavach("eval", *options)
    assert first.status == 1
    assert "witness_GR-9" in first.err
    assert "Price switched" in first.out

    assert not Evaluation.objects.exists()

    card = Scorecard.model_validate_json((tmp_path / "scorecard.json").read_text())
    assert card.command == "kavach eval --seed 1 --only 4 --buyer rules --without GR-9"
    assert scorecard_of(card.spec, list(share_play(card.spec))) == card


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--without", "GR-13"), 2, "GR-1 to GR-12"),
        (("--scenarios", 0), 2, "--scenarios"),
        (("--wallet", "nobody"), 1, "nobody"),
        (("--buyer", "llm"), 1, "KAVACH_USE_LLM"),
        (("--output", __file__), 1, "File exists"),
    ],
)
def test_bad_options_are_refused_at_once(kavach, tmp_path, options, status, cause):
    done = kavach("eval", "--output", tmp_path, *options)
    assert (done.status, done.out) == (status, "")
    assert cause in done.err


def test_a_child_is_told_of_no_database_queue_mail_rail_or_model(monkeypatch, settings):
    names = ("DATABASE_URL", "REDIS_URL", "EMAIL_HOST", "razorpay_key_id", "ANTHROPIC_API_KEY")
    for name in names:
        monkeypatch.setenv(name, "private")
    settings.ANTHROPIC_API_KEY = "private"
    assert "private" not in harness.child_environment(Spec()).values()
    assert harness.child_environment(Spec(buyers=["llm"]))["ANTHROPIC_API_KEY"] == "private"


def test_a_child_bids_by_the_burst_limit_in_the_spec_and_not_by_todays(settings):
    settings.KAVACH_BUDGET_BURST_PCT = 0.05
    stored = Spec().model_dump_json()
    settings.KAVACH_BUDGET_BURST_PCT = 0.5
    environment = harness.child_environment(Spec.model_validate_json(stored))
    assert environment["KAVACH_BUDGET_BURST_PCT"] == "0.05"


def test_a_child_that_dies_fails_the_eval_and_says_why(monkeypatch, tmp_path):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\necho 'Out of memory' >&2\nexit 9\n")
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    card = harness.eval_run(spec=Spec())
    assert (card.passed, card.errors, card.scenarios) == (False, 1, 0)
    assert card.failures[0].reasons == ("The scratch run ended with status 9. Out of memory",)
