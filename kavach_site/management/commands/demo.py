from typing import Annotated

import typer

from agents.lab.sandbox.options import DEFAULT_BUDGET_MAJOR, DEFAULT_GOAL, DEFAULT_SELLER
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
from kernel.text import check_id


class Command(SandboxCommand):
    help = "Watch the built-in buyer meet one sandbox seller."

    def handle(
        self,
        goal: Goal = DEFAULT_GOAL,
        budget: Budget = f"{DEFAULT_BUDGET_MAJOR}.00",
        seller: Annotated[
            str, typer.Option(metavar="ID", help="See `kavach sellers`.")
        ] = DEFAULT_SELLER,
        guardrails: Guardrails = None,
        buyer: BuyerOption = None,
        seed: Seed = None,
        plain: Plain = False,
        as_json: AsJson = False,
    ) -> None:
        self.play(
            goal=goal,
            budget=budget,
            seller=check_id(seller, param="seller"),
            guardrails=guardrails and guardrails.value,
            buyer=buyer and buyer.value,
            seed=seed,
            market=False,
            plain=plain,
            as_json=as_json,
        )
