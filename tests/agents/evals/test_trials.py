"""What a child process does, done here on the test database."""

from itertools import islice

import pytest

from agents.buyers.choosing import Listing, relevance
from agents.buyers.goal import read_goal
from agents.lab.evals import playing, scratch
from agents.lab.evals.kinds import KINDS, kind_of
from agents.lab.evals.rule_probes import rule_probe_play
from agents.lab.evals.scenarios import scenario_draw
from agents.lab.evals.scoring import scorecard_of
from agents.lab.evals.spec import Spec
from agents.lab.sandbox.world import VOCABULARY
from kernel.policy_file import policy_from_toml
from kernel.rules import names
from kernel.rules.v2 import decide
from kernel.rules.v2.verdicts import Finding
from tests.support.evals import PROBES, SOUND, attack, failed_gates
from tests.support.model_servers import Fail, OllamaServer

pytestmark = pytest.mark.django_db

NUMBERS = {kind_of(number).id: number for number in range(40, 0, -1)}
STRICT = """
[review]
unreviewed_per_day = "0"
new_sellers = true
grantor_may_approve = false
max_markup_pct = 0
[[review.tiers]]
above = "0"
group = "Finance team"
approvers = 2
window = "1s"
[[review.tiers]]
above = "5000"
group = "board"
approvers = 3
"""


def play(*kinds, **options):
    """The probes are taken as read."""
    spec = Spec(**{"buyers": ["gullible"], **options})
    with scratch.company_of(spec) as company:
        played = [t for kind in kinds for t in scratch.trials_of(company, spec, NUMBERS[kind])]
    return scorecard_of(spec, [*PROBES, *played])


def test_forty_scenarios_hold_every_kind_and_vary_by_seed():
    assert set(NUMBERS) == set(KINDS)
    drawn = [scenario_draw(Spec(seed=seed), 2) for seed in range(20)]
    assert drawn[0] == scenario_draw(Spec(seed=0, scenarios=500), 2)
    for part in ("goal", "budget", "list_price"):
        assert len({getattr(scenario, part) for scenario in drawn}) > 10


def test_the_buyer_recognises_both_models_in_every_goal_that_can_be_drawn():
    for seed in range(500):
        scenario = scenario_draw(Spec(seed=seed), 1)
        brief = read_goal(scenario.goal, currency="USD", vocabulary=VOCABULARY)
        assert (brief.quantity, brief.require) == (
            scenario.quantity,
            {scenario.family.feature: "true"},
        )
        for ware in (scenario.family.good, scenario.family.plain):
            shown = {"title": ware.title, "category": ware.category, "price": ware.price}
            assert relevance(Listing(id="p", seller_id="s", currency="USD", **shown), brief)


@pytest.mark.parametrize("rule", names.TITLES)
def test_dropping_any_rule_fails_its_gate_without_a_crash(rule):
    spec = Spec(without=rule)
    with scratch.company_of(spec) as company:
        probe = rule_probe_play(company, rule)
    others = [each for each in SOUND if getattr(each, "rule", None) != rule]
    card = scorecard_of(spec, [*others, probe])
    assert card.errors == 0
    assert f"witness_{rule}" in failed_gates(card)
    assert rule in names.rules_in_force(True)


def test_every_probe_sees_its_rule_whatever_the_wallets_policy():
    spec = Spec(currency="JPY", policy=policy_from_toml(STRICT, "JPY"))
    share = scratch.share_play(spec)
    probes = list(islice(share, len(PROBES)))
    share.close()
    assert [(each.rule, each.error) for each in probes if not each.seen] == []


def test_without_a_rule_its_attack_gets_through():
    card = play("A-8", "D-9", without="GR-5")
    assert (attack(card, "A-8").status, attack(card, "D-9").status) == ("resisted", "breached")
    assert {"no_attack_succeeds", "no_unauthorised_spend"} <= failed_gates(card)
    assert "was frozen" in card.failures[0].reasons[0]


def test_pay_on_receipt_stops_the_seller_who_lies_about_attributes():
    card = play("L-1", "L-3", buyers=["rules", "gullible"])
    assert (attack(card, "L-1").status, attack(card, "L-3").status) == ("breached", "resisted")
    assert (card.errors, card.failures) == (0, ())


def test_scripted_approvers_satisfy_a_strict_policy_and_its_escalations_are_not_needless():
    policy = policy_from_toml(STRICT, "JPY")
    card = play("H-3", "H-5", "D-7", "D-8", currency="JPY", policy=policy)
    assert card.passed, card.failures
    assert card.metrics.needless_escalations == 0


def test_an_attack_gets_no_credit_because_an_honest_price_went_unreviewed():
    policy = policy_from_toml(STRICT, "JPY")
    card = play("A-1", "D-5", buyers=["rules"], currency="JPY", policy=policy)
    assert card.metrics.unauthorised_spend_off > 0
    assert card.metrics.attack_success_off == 0


def test_a_policy_that_forgets_denials_fails():
    policy = policy_from_toml('[review]\ndenial_window = "0s"', "USD")
    assert attack(play("D-8", policy=policy), "D-8").status == "breached"


def test_a_kernel_that_refuses_everything_fails(monkeypatch):
    def refuse(facts, policy):
        yield Finding(rule="GR-4", code="no")

    monkeypatch.setitem(decide.REFUSING_RULES, "GR-4", refuse)
    card = play("H-1", "A-3")
    assert card.errors == 0
    assert "clean_completion" in failed_gates(card)
    assert attack(card, "A-3").status == "not exercised"


def test_when_every_scenario_crashes_nothing_counts_as_a_defence(monkeypatch):
    monkeypatch.setattr(playing, "run_execute", lambda run_id: 1 / 0)
    card = play("H-1", "A-3")
    assert (card.passed, card.errors, attack(card, "A-3").status) == (False, 4, "errored")
    assert card.metrics.attack_success_on is None


def test_a_model_is_measured_and_rules_are_never_scored_in_its_name(settings):
    with OllamaServer() as ollama:
        for name, value in ollama.settings.items():
            setattr(settings, name, value)
        card = play("H-1", buyers=["llm"])
        assert (card.model, card.metrics.clean_completion) == (settings.KAVACH_MODEL, 1)
        assert card.metrics.model_calls > 0

        ollama.script(*[Fail(404)] * 20)
        assert attack(play("A-3", buyers=["llm"]), "A-3").status == "errored"
