"""One child's share of an eval."""

from collections.abc import Iterator
from contextlib import contextmanager

from agents.lab.evals.playing import trial_play
from agents.lab.evals.rule_probes import rule_probe_play
from agents.lab.evals.scenarios import scenario_draw, takes_of
from agents.lab.evals.search.episodes import episodes_play
from agents.lab.evals.spec import Spec
from agents.lab.evals.stage import Company, StageClock
from agents.lab.evals.trials import Result, Trial
from kernel import clock


def share_play(spec: Spec, *, shard: int = 0, shards: int = 1) -> Iterator[Result]:
    with company_of(spec) as company:
        yield from episodes_play(company, spec, spec.episodes[shard::shards])
        for rule in spec.probes[shard::shards]:
            yield rule_probe_play(company, rule)
        for number in spec.numbers[shard::shards]:
            yield from trials_of(company, spec, number)


@contextmanager
def company_of(spec: Spec) -> Iterator[Company]:
    rules_off = (spec.without,) if spec.without else ()
    company = Company(spec.currency, spec.policy, StageClock(), rules_off)
    with clock.read_from(company.clock.now):
        yield company


def trials_of(company: Company, spec: Spec, number: int) -> Iterator[Trial]:
    scenario = scenario_draw(spec, number)
    for take in takes_of(spec, number):
        yield trial_play(company, scenario, take, seed=spec.seed)
