"""What the rules answer: codes and figures, and no sentence."""

from typing import Literal

from pydantic import field_validator

from kernel.money import MAX_AMOUNT
from kernel.terms import Record

Outcome = Literal["allow", "escalate", "refuse"]
RaisedBy = Literal["related_spend", "denial"]
Figure = int | str | None


class Finding(Record):
    """Why an order is refused or, under GR-12, why a person is asked."""

    rule: str | None
    code: str
    observed: Figure = None
    allowed: Figure = None
    # What else its sentence needs. Never a seller's or an agent's words.
    details: dict[str, int | str] = {}

    @field_validator("observed", "allowed")
    @classmethod
    def _exact_in_any_json_reader(cls, value: Figure) -> Figure:
        return str(value) if isinstance(value, int) and abs(value) > MAX_AMOUNT else value


def finding(
    rule: str | None,
    code: str,
    observed: Figure = None,
    allowed: Figure = None,
    **details: int | str,
) -> Finding:
    return Finding(rule=rule, code=code, observed=observed, allowed=allowed, details=details)


class ApprovalRequirement(Record):
    """Who must approve, and by when (in microseconds)."""

    group: str
    needed: int
    deadline: int
    # The person who may not approve, having granted the mandate.
    barred: str | None
    # Where the tier starts, and why it is higher than the total alone calls for, if it is.
    tier: int | None = None
    raised_by: RaisedBy | None = None
    related_spend: int = 0
    # Those who may not approve either, having added to its budget.
    also_barred: tuple[str, ...] = ()

    @property
    def grantors(self) -> frozenset[str]:
        """Everyone who may deny, but not approve."""
        return frozenset(name for name in (self.barred, *self.also_barred) if name)


class Verdict(Record):
    outcome: Outcome
    violations: tuple[Finding, ...] = ()
    reasons: tuple[Finding, ...] = ()
    ask: ApprovalRequirement | None = None
    approved_by: tuple[str, ...] = ()
