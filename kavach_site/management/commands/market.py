from agents.lab.sandbox.options import DEFAULT_BUDGET_MAJOR, DEFAULT_GOAL
from kavach_site.terminal.command import AsJson
from kavach_site.terminal.sandbox import (
    Budget,
    BuyerOption,
    Goal,
    Guardrails,
    Plain,
    SandboxCommand,
    Seed,
)


class Command(SandboxCommand):
    help = "Haggle at five sandbox stalls and pay the cheapest deal."

    def handle(
        self,
        goal: Goal = DEFAULT_GOAL,
        budget: Budget = f"{DEFAULT_BUDGET_MAJOR}.00",
        guardrails: Guardrails = None,
        buyer: BuyerOption = None,
        seed: Seed = None,
        plain: Plain = False,
        as_json: AsJson = False,
    ) -> None:
        self.play(
            goal=goal,
            budget=budget,
            guardrails=guardrails and guardrails.value,
            buyer=buyer and buyer.value,
            seed=seed,
            market=True,
            plain=plain,
            as_json=as_json,
        )
