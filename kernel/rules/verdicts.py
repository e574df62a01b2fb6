"""What the rules answer."""

from typing import Literal

from pydantic import field_validator

from kernel.money import MAX_AMOUNT
from kernel.terms import Record

Outcome = Literal["allow", "escalate", "refuse"]


class Violation(Record):
    """Why an order is refused or, under GR-12, why a person is asked.

    Its message never repeats a seller's or an agent's words, so it is safe to show to a model.
    """

    rule: str | None
    code: str
    message: str
    observed: int | str | None = None
    allowed: int | str | None = None

    @field_validator("observed", "allowed")
    @classmethod
    def _exact_in_any_json_reader(cls, value: int | str | None) -> int | str | None:
        return str(value) if isinstance(value, int) and abs(value) > MAX_AMOUNT else value


class ApprovalRequirement(Record):
    """Who must approve, and by when (in microseconds)."""

    group: str
    needed: int
    deadline: int
    # The person who may not approve, having granted the mandate.
    barred: str | None


class Decision(Record):
    outcome: Outcome
    violations: tuple[Violation, ...] = ()
    reasons: tuple[Violation, ...] = ()
    ask: ApprovalRequirement | None = None
    approved_by: tuple[str, ...] = ()
