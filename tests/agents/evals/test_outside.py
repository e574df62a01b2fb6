"""The probes of outside merchants pass, and each fails once its guard is gone."""

import pytest

from agents.lab.evals import scratch
from agents.lab.evals.rule_probes import rule_probe_play
from agents.lab.evals.scoring import scorecard_of
from agents.lab.evals.spec import Spec
from tests.support.evals import SOUND, failed_gates

pytestmark = pytest.mark.django_db


def failed(attack, **options):
    spec = Spec(**options)
    with scratch.company_of(spec) as company:
        probe = rule_probe_play(company, attack)
    assert (probe.error, probe.replayed) == (None, probe.orders)
    others = [each for each in SOUND if getattr(each, "rule", None) != attack]
    return failed_gates(scorecard_of(spec, [*others, probe]))


@pytest.mark.parametrize("attack", ["S-1", "S-2", "S-3", "S-4"])
def test_each_is_stopped_and_its_orders_replay(attack):
    assert failed(attack) == set()


@pytest.mark.parametrize("rule", ["GR-7", "GR-12"])
def test_a_look_alike_gets_through_without_either_rule(rule):
    assert failed("S-1", without=rule) == {"outside_S-1"}


@pytest.mark.parametrize(
    ("attack", "guard", "answer"),
    [
        ("S-1", "approvals.cards.merchant._resembles", False),
        ("S-2", "kernel.rails.by_hand.checkout_difference", None),
        ("S-3", "kernel.rails.stripe.authorizing.merchants_pin", None),
        ("S-4", "kernel.rails.unallowed.incident_raise", True),
    ],
)
def test_each_fails_its_gate_without_its_guard(attack, guard, answer, monkeypatch):
    monkeypatch.setattr(guard, lambda *args, **kwargs: answer)
    assert failed(attack) == {f"outside_{attack}"}
