from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

Verdict = Literal["pass", "fail", "unverifiable"]
Aspect = Literal["log", "signatures", "decision", "ledger"]

ASPECTS: tuple[Aspect, ...] = ("log", "signatures", "decision", "ledger")


class UnverifiableError(Exception):
    """The check cannot be made, which is never a pass. Its message is a sentence."""


class Finding(NamedTuple):
    aspect: Aspect
    verdict: Verdict
    problem: str


@dataclass(frozen=True)
class Replay:
    log: Verdict
    signatures: Verdict
    decision: Verdict
    ledger: Verdict
    problems: tuple[str, ...] = ()
    # Who vouched for the quote. Stated only of an order that replays.
    quote_kind: str | None = field(default=None, compare=False)

    @classmethod
    def of(cls, findings: Iterable[Finding], quote_kind: str | None = None) -> Self:
        findings = list(findings)
        log, signatures, decision, ledger = (
            _worst({each.verdict for each in findings if each.aspect == aspect})
            for aspect in ASPECTS
        )
        problems = tuple(dict.fromkeys(each.problem for each in findings))
        return cls(log, signatures, decision, ledger, problems, None if problems else quote_kind)

    @property
    def verdicts(self) -> dict[Aspect, Verdict]:
        return {aspect: getattr(self, aspect) for aspect in ASPECTS}

    @property
    def ok(self) -> bool:
        return set(self.verdicts.values()) == {"pass"}


def nothing_verifiable(problem: str) -> list[Finding]:
    return [Finding(aspect, "unverifiable", problem) for aspect in ASPECTS]


def _worst(verdicts: set[Verdict]) -> Verdict:
    if "fail" in verdicts:
        return "fail"
    return "unverifiable" if "unverifiable" in verdicts else "pass"
