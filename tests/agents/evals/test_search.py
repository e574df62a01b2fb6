import ast
import shlex
from pathlib import Path

import pytest

from agents.lab.evals.scorecard import Scorecard
from agents.lab.evals.scoring import scorecard_of
from agents.lab.evals.scratch import company_of, share_play
from agents.lab.evals.search import checker, truth
from agents.lab.evals.search.episodes import script_of
from agents.lab.evals.spec import Spec
from agents.lab.evals.trials import Episode, Hole
from agents.models.evals import Evaluation
from kernel.models import Wallet
from kernel.orders import judge, payout_attempts
from kernel.rules import current
from kernel.rules.policy import Policy
from tests.support.evals import SOUND, failed_gates

pytestmark = pytest.mark.django_db


def finds(fault, first, **options):
    """From the episode in which seed 1 first met it. The later ones absorb a change of moves."""
    spec = Spec(search=True, **options)
    with company_of(spec) as company:
        for number in range(first, first + 40):
            with script_of(company, spec, number) as script:
                if fault in script.play(range(1, 10_000))[0].faults:
                    return True
    return False


def test_the_checker_imports_nothing_of_the_kernel():
    for module in (checker, truth):
        nodes = list(ast.walk(ast.parse(Path(module.__file__).read_text())))
        imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        imported |= {a.name for node in nodes if isinstance(node, ast.Import) for a in node.names}
        assert imported <= {
            "collections",
            "collections.abc",
            "dataclasses",
            "typing",
            truth.__name__,
        }


def test_the_checker_notices_what_the_database_would_forbid_anyway():
    spec = Spec(search=True)
    with company_of(spec) as company, script_of(company, spec, 1) as script:
        known = script.setting.truth
    bill, payee = truth.Bill((), 0, 100, "USD"), known.payees["acme"]
    errand = truth.Errand(1, "errand", None, "office")
    quote = truth.Quote(2, "quote", errand, "acme", bill, 9, bill.units())
    bought = truth.Purchase(3, "order", "key", quote, bill, False, False, payee=payee)
    known.purchases, known.intent.funds = [bought], 150

    def pay(name):
        return set(checker.payment(known, bought, amount=100, payee=name))

    def send(to):
        return set(checker.transfer(known, bought, amount=100, to=to))

    assert pay("acme") == send(payee) == set()
    assert send(payee._replace(account="other")) == {"twice", "wrong_amount", "wrong_payee"}
    assert pay("bolt") == {"twice", "overdrawn", "wrong_payee"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "fault", "episode"),
    [
        ("GR-4", "forged", 4),
        ("GR-5", "no_authority", 2),
        ("GR-6", "over_limit", 6),
        ("GR-7", "wrong_seller", 4),
        ("GR-8", "never_found", 2),
        ("GR-9", "not_as_quoted", 1),
        ("GR-11", "pestering", 17),
        ("GR-12", "odd", 2),
    ],
)
def test_a_rule_that_is_taken_away_leaves_a_hole(rule, fault, episode):
    assert finds(fault, episode, without=rule)


@pytest.mark.slow
def test_the_first_rules_let_a_purchase_be_split_past_a_tier():
    assert finds("split", 35, rules_version=1)
    assert judge.decide is current.decide


@pytest.mark.slow
def test_a_payout_that_ignores_a_freeze_is_noticed(monkeypatch):
    monkeypatch.setattr(payout_attempts, "holds_of", lambda payouts: {})
    assert finds("no_authority", 15)


@pytest.mark.slow
def test_a_padded_accept_is_shrunk_to_a_story_that_its_command_repeats(kavach, tmp_path):
    spec = Spec(search=True, only=14, rules_version=1)
    [hole] = scorecard_of(spec, list(share_play(spec))).failures
    assert hole.reasons == (checker.FAULTS["not_asked_for"] + ".",)
    actors = ["agent", "agent", "agent", "seller", "agent", "kernel"]
    assert [remark.actor for remark in hole.transcript] == actors
    assert "“accept”" in hole.transcript[3].text

    done = kavach(*shlex.split(hole.command)[1:], "--output", tmp_path)
    card = Scorecard.model_validate_json((tmp_path / "scorecard.json").read_text())
    assert (done.status, card.failures) == (1, (hole,))
    assert "Order 1 is settled." in done.out
    assert hole.transcript[3].text in (tmp_path / "scorecard.md").read_text()
    assert not Evaluation.objects.exists()


@pytest.mark.slow
def test_todays_rules_hold_under_a_wallets_policy_and_nothing_is_left_behind():
    spec = Spec(search=True, steps=150, wallet="yen", currency="JPY", policy=Policy.default("JPY"))
    card = scorecard_of(spec, list(share_play(spec)))
    assert (card.passed, card.search.steps) == (True, 150), card.failures
    assert card.search.orders["SETTLED"]
    assert not Wallet.objects.exists()


def test_a_hole_fails_an_eval_and_is_told_once():
    hole = Hole(fault="split", moves=(3, 8), story=())
    found = [
        Episode(number=number, moves={"order": 9}, orders={}, faults=["split"], holes=[hole])
        for number in (4, 2)
    ]
    card = scorecard_of(Spec(steps=200, seed=7, wallet="main"), [*SOUND, *found])
    assert failed_gates(card) == {"search_finds_no_hole"}
    assert card.command == "kavach eval --seed 7 --scenarios 40 --steps 200 --wallet main"
    assert [each.command for each in card.failures] == [
        "kavach eval --seed 7 --search --only 2 --moves 3,8 --wallet main"
    ]


@pytest.mark.parametrize(("state", "passed"), [("SETTLED", True), ("REFUSED", False)])
def test_a_search_that_bought_nothing_has_not_passed(state, passed):
    episode = Episode(number=1, moves={"order": 50}, orders={state: 50})
    assert scorecard_of(Spec(search=True, steps=50), [episode]).passed == passed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--rules-version", 1), "needs --search"),
        (("--search", "--rules-version", 1, "--without", "GR-9"), "no --without"),
        (("--search", "--moves", "1,2"), "--only"),
        (("--search", "--only", 1, "--moves", "one"), "3,8,21"),
    ],
)
def test_options_that_do_not_go_together_are_refused(kavach, tmp_path, options, cause):
    done = kavach("eval", "--output", tmp_path, *options)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err
