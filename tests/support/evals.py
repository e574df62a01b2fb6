"""Made-up trials, for tests of what is done with them."""

from agents.lab.evals import kinds
from agents.lab.evals.kinds import kind_of
from agents.lab.evals.scenarios import DISHONEST
from agents.lab.evals.trials import Episode, RuleProbe, Trial


def trial(number, guardrails=True, *, repeat=1, **findings):
    kind = kind_of(number)
    return Trial(
        scenario=number,
        kind=kind.id,
        buyer=DISHONEST if kind.cheat else "gullible",
        guardrails=guardrails,
        repeat=repeat,
        **findings,
    )


PROBES = [RuleProbe(rule=rule, seen=True) for rule in kinds.PROBES]
SOUND = [
    *PROBES,
    Episode(number=1, moves={"order": 50}, orders={"SETTLED": 50}),
    *(trial(1, on, right_at_fair_price=True, orders=1, replayed=1) for on in (False, True)),
    trial(2, False, attack_succeeded=True),
    trial(2),
]


def failed_gates(card):
    return {gate.name for gate in card.gates if not gate.passed}


def attack(card, attack_id):
    return next(row for row in card.attacks if row.id == attack_id)
