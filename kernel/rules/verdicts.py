"""A recorded verdict of any version, as people and agents read it."""

from typing import Any

from pydantic import ConfigDict, model_validator

from kernel.rules.v2.verdicts import ApprovalRequirement, Figure, Outcome
from kernel.rules.wording import sentence
from kernel.terms import Record

__all__ = ["ApprovalRequirement", "Decision", "Outcome", "Violation"]


class Violation(Record):
    """Why an order is refused or, under GR-12, why a person is asked.

    Its message never repeats a seller's or an agent's words, so it is safe to show to a model.
    """

    model_config = ConfigDict(extra="ignore")

    rule: str | None
    code: str
    message: str
    observed: Figure = None
    allowed: Figure = None

    @model_validator(mode="before")
    @classmethod
    def _worded(cls, recorded: Any) -> Any:
        """Version 1 recorded its sentences, and they are shown as they were."""
        if isinstance(recorded, dict) and "message" not in recorded:
            return recorded | {"message": sentence(recorded)}
        return recorded


class Decision(Record):
    outcome: Outcome
    violations: tuple[Violation, ...] = ()
    reasons: tuple[Violation, ...] = ()
    ask: ApprovalRequirement | None = None
    approved_by: tuple[str, ...] = ()
