"""A run's use of a model, which may be none at all."""

from agents import llm
from agents.buyers.advised import priced_line
from agents.runs.plan import Plan
from agents.story import Source
from agents.suppliers.voice import Cue


class Advice:
    def __init__(self, plan: Plan, budget: llm.Budget, usage: dict[str, object]) -> None:
        self.advisor = None
        if plan.buyer == "llm":
            resumed = llm.Usage.model_validate(usage)
            self.advisor = llm.advisor_from_settings(budget=budget, usage=resumed)
        self._worded = False

    def usage(self) -> dict[str, object]:
        return self.advisor.usage.model_dump() if self.advisor else {}

    def take_warnings(self) -> list[str]:
        return self.advisor.take_warnings() if self.advisor else []

    def word_for_seller(self, cue: Cue) -> str | None:
        """It runs inside the relay's call, so it must not raise: the buyer's next question will."""
        if self.advisor is None:
            return None
        try:
            line = self.advisor.word_seller_line(
                reply="accept" if cue.occasion == "accept" else "counter",
                price=cue.terms.lines[0].unit_price,
                currency=cue.terms.currency,
                product=cue.product,
                quantity=cue.terms.lines[0].quantity,
                buyer_said=cue.heard,
            )
        except (llm.BudgetSpentError, llm.ModelConfigError):
            return None
        line = priced_line(self.advisor, line)
        self._worded = line is not None
        return line

    def take_seller_source(self) -> Source:
        """Who worded the seller's latest line."""
        worded, self._worded = self._worded, False
        return "model" if worded else "rules"
