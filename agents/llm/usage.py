"""What a run has used of a model, and how much it may."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from agents.llm.errors import BudgetSpentError

MICROS_PER_DOLLAR = 1_000_000


class Usage(BaseModel):
    """Store it with `model_dump()`, and resume a run with `Usage.model_validate(stored)`."""

    model_config = ConfigDict(frozen=True)

    backend: str = ""
    model: str = ""
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_microdollars: int = 0
    waited_ms: int = 0

    @property
    def tokens(self) -> int:
        cached = self.cache_read_tokens + self.cache_write_tokens
        return self.input_tokens + self.output_tokens + cached

    def __add__(self, other: "Usage") -> "Usage":
        counts = {name: value + getattr(other, name) for name, value in self if type(value) is int}
        return Usage(
            backend=other.backend or self.backend, model=other.model or self.model, **counts
        )


@dataclass(frozen=True)
class Budget:
    """Checked before each call, so a run overshoots tokens and cost by one call at most."""

    tokens: int = 200_000
    cost_microdollars: int = 500_000
    seconds: float = 600

    def check(self, usage: Usage, *, elapsed: float) -> None:
        if usage.tokens >= self.tokens:
            raise BudgetSpentError("tokens", f"{self.tokens:,}")
        if usage.cost_microdollars >= self.cost_microdollars:
            dollars = self.cost_microdollars / MICROS_PER_DOLLAR
            raise BudgetSpentError("model cost", f"{dollars:g} USD")
        if elapsed >= self.seconds:
            raise BudgetSpentError("time", f"{self.seconds:g} s")
