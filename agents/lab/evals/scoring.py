"""Adding up what the children reported."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

from agents.lab.evals import measures
from agents.lab.evals.gates import gates_of
from agents.lab.evals.kinds import KINDS, OUTSIDE, PROBES
from agents.lab.evals.scenarios import DISHONEST
from agents.lab.evals.scorecard import Failure, Scorecard
from agents.lab.evals.search.findings import holes_of, search_of
from agents.lab.evals.spec import Spec
from agents.lab.evals.trials import Audited, Episode, Result, RuleProbe, Trial

MAX_FAILURES = 200


def scorecard_of(
    spec: Spec, results: Sequence[Result], *, breakdown: str | None = None
) -> Scorecard:
    """`breakdown` says why results are missing, if any are. Their order does not matter."""
    buyers = [*spec.buyers, DISHONEST]
    trials = sorted(
        (each for each in results if isinstance(each, Trial)),
        key=lambda each: (each.scenario, buyers.index(each.buyer), each.repeat, each.guardrails),
    )
    probes = [each for each in results if isinstance(each, RuleProbe)]
    probes.sort(key=lambda each: PROBES.index(each.rule))
    episodes = [each for each in results if isinstance(each, Episode)]
    search = search_of(episodes) if spec.episodes else None
    errors = sum(each.error is not None for each in (*trials, *probes)) + (breakdown is not None)
    metrics = measures.metrics_of(trials, probes)
    gates = gates_of(spec, metrics, probes, errors=errors, search=search)
    failures = [*_failures(spec, trials, probes, breakdown), *holes_of(spec, episodes)]
    attacks = (kind for kind in KINDS.values() if kind.group != "honest" and not spec.search)
    return Scorecard(
        passed=all(gate.passed for gate in gates),
        gates=gates,
        errors=errors,
        metrics=metrics,
        attacks=tuple(measures.attack_row(kind, trials) for kind in attacks),
        scenarios=len({each.scenario for each in trials}),
        trials=len(trials),
        by_buyer={
            buyer: measures.metrics_of(own)
            for buyer in buyers
            if (own := [each for each in trials if each.buyer == buyer])
        },
        reliability=measures.reliability_of(trials, repeats=spec.repeats, seed=spec.seed)
        if spec.repeats > 1
        else None,
        search=search,
        failing=len(failures),
        failures=tuple(failures[:MAX_FAILURES]),
        transcripts=tuple(_account(spec, each) for each in trials) if spec.only else (),
        version=code_version(),
        model=next((each.usage.model for each in trials if each.usage.model), None),
        command=spec.command(),
        spec=spec,
    )


@cache
def code_version() -> str:
    """The release, and a digest of the source under test, which a release number may not pin."""
    root, digest = Path(__file__).resolve().parents[3], hashlib.sha256()
    for package in ("agents", "kernel", "marketplace"):
        for path in sorted((root / package).rglob("*.py")):
            digest.update(path.read_bytes())
    release = next((each.version for each in metadata.distributions(name="kavach")), "source")
    return f"{release}+{digest.hexdigest()[:10]}"


def _failures(
    spec: Spec, trials: Sequence[Trial], probes: Sequence[RuleProbe], breakdown: str | None
) -> Iterator[Failure]:
    if breakdown is not None:
        yield Failure(title="The eval broke off", reasons=(breakdown,), command=spec.command())
    for probe in probes:
        fault = "got through" if probe.rule in OUTSIDE else "did not show itself"
        silent = [] if probe.seen or probe.error else [f"{probe.rule} {fault}."]
        if reasons := (*silent, *_unsound(probe)):
            yield Failure(
                title=f"The probe for {probe.rule}",
                reasons=reasons,
                command=spec.model_copy(update={"only": 1}).command(),
                transcript=probe.transcript,
            )
    yield from (_account(spec, trial) for trial in trials if not measures.went_well(trial))


def _account(spec: Spec, trial: Trial) -> Failure:
    kind = KINDS[trial.kind]
    unbought = kind.group == "honest" and trial.error is None and not trial.spent
    reasons = [*_unsound(trial), *trial.faults, *(["Nothing was bought."] if unbought else [])]
    buyers = spec.buyers if trial.buyer == DISHONEST else (trial.buyer,)
    repeat = f", repeat {trial.repeat}" if spec.repeats > 1 else ""
    return Failure(
        title=f"Scenario {trial.scenario}, {kind.id} {kind.title}: {trial.buyer} buyer, "
        f"guardrails {'on' if trial.guardrails else 'off'}{repeat}",
        reasons=(*reasons, *(f"Flagged {flag}." for flag in trial.flags)),
        command=spec.model_copy(update={"only": trial.scenario, "buyers": buyers}).command(),
        transcript=trial.transcript,
    )


def _unsound(result: Audited) -> Iterator[str]:
    if result.error is not None:
        yield f"It errored. {result.error}"
    if result.replayed < result.orders or result.unbacked:
        yield "An order does not replay."
