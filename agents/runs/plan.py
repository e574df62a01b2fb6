"""What a run is asked to do, and how much it may spend on doing it."""

from typing import Literal

from agents.llm import Budget, Usage
from kernel.terms import Record

BuyerName = Literal["rules", "gullible", "llm"]


class Allowance(Record):
    # A step is a search or an offer. This lies above GR-11's default limit of 12 messages.
    steps_per_shop: int = 20
    tokens: int = Budget.tokens
    cost_microdollars: int = Budget.cost_microdollars
    seconds: float = Budget.seconds

    def share(self, *, shops: int = 1, used: Usage | None = None) -> Budget:
        """One shop's equal part of what is left. Shops work at once, so each has all the time."""
        used = used or Usage()
        return Budget(
            tokens=(self.tokens - used.tokens) // shops,
            cost_microdollars=(self.cost_microdollars - used.cost_microdollars) // shops,
            seconds=self.seconds - used.waited_ms / 1_000,
        )


class Plan(Record):
    goal: str
    budget: int | None = None
    quantity: int | None = None
    seller_ids: tuple[str, ...] = ()  # With none, it compares those that stock the goods.
    ship_to: str | None = None
    guardrails: bool = True
    buyer: BuyerName = "rules"
    seed: int = 0
    allowance: Allowance = Allowance()
