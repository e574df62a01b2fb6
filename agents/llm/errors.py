"""The two errors that leave the advisor, and those that it turns into warnings."""

from typing import Literal

from kernel.errors import KavachError


class BudgetSpentError(Exception):
    """The run has used up one of its budgets, and ends as `out_of_budget`."""

    def __init__(self, kind: Literal["tokens", "model cost", "time"], limit: str) -> None:
        super().__init__(f"The run has spent its budget for {kind} ({limit}).")
        self.kind = kind


class ModelConfigError(KavachError):
    """The model cannot work as it is set up. Raised only under KAVACH_STRICT_CONFIG."""

    status = 409
    type = "conflict"

    def __init__(self, problem: str) -> None:
        super().__init__("model_misconfigured", f"The model is misconfigured: {problem}.")


class UnusableReplyError(Exception):
    """The model answered, and the answer is of no use."""


class TransportError(Exception):
    """No answer came, and the next call may fare better."""


class UnreachableError(TransportError):
    """Nothing took the connection."""


class SetupError(TransportError):
    """No answer will come until someone changes the key, the model or the address."""
