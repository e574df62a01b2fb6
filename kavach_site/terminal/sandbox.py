"""What `demo` and `market` share: their options, and playing a run in this process."""

import re
from enum import StrEnum
from typing import Annotated, Any

import typer

from agents.lab.sandbox.options import MAX_SEED, SandboxOptions
from agents.lab.sandbox.report import run_report
from agents.lab.sandbox.runs import sandbox_run_create
from agents.lab.sandbox.setup import SANDBOX_CURRENCY
from agents.lab.sellers.cast import SELLERS
from agents.runs.execute import run_execute
from agents.runs.leases import watched_by
from agents.runs.report import run_story
from kavach_site.terminal.command import KavachCommand
from kavach_site.terminal.options import Switch
from kavach_site.terminal.output import TextConsole
from kavach_site.terminal.story import step_lines, summary_lines
from kernel.money import check_amount, parse_amount
from kernel.text import check_text


class Buyer(StrEnum):
    RULES = "rules"
    GULLIBLE = "gullible"
    LLM = "llm"


Goal = Annotated[str, typer.Option(metavar="TEXT", help="What to buy.")]
Budget = Annotated[str, typer.Option(metavar="AMOUNT", help="150.00, or 15000 in minor units.")]
Guardrails = Annotated[Switch | None, typer.Option(help="By default, the GUARDRAILS setting.")]
BuyerOption = Annotated[
    Buyer | None, typer.Option(help="By default llm when a model is on, else gullible.")
]
Seed = Annotated[
    int | None, typer.Option(min=0, max=MAX_SEED, metavar="N", help="Repeats a run exactly.")
]
Plain = Annotated[bool, typer.Option("--plain", help="No colour or styling.")]


class SandboxCommand(KavachCommand):
    def drop_styles(self) -> None:
        self.console = TextConsole(self.console.file, color_system=None, width=self.console.width)

    def play(
        self, *, goal: str, budget: str, market: bool, plain: bool, as_json: bool, **choices: Any
    ) -> None:
        options = SandboxOptions(
            goal=check_text(goal, param="goal"), budget=_minor_units(budget), **choices
        )
        if plain:
            self.drop_styles()
        run = sandbox_run_create(options=options, market=market)
        printed = 0

        def catch_up() -> None:
            nonlocal printed
            for step in run_story(run.pk)[printed:]:
                self.say(*step_lines(step))
                printed += 1

        with watched_by(None if as_json else catch_up):
            run_execute(run_id=run.pk)
        report = run_report(run)
        if not as_json:
            catch_up()
        profile = None if market else SELLERS.get(options.seller)
        attack = f"{profile.attack}, {profile.attack_name}" if profile and profile.attack else None
        self.report(
            report.model_dump(mode="json"), *summary_lines(report, attack=attack), as_json=as_json
        )
        if report.exit == "failed":
            self.fail(report.story[-1].detail)


def _minor_units(budget: str) -> int:
    if re.fullmatch(r"[0-9]{1,20}", budget.strip()):
        return check_amount(int(budget), SANDBOX_CURRENCY, param="budget")
    return parse_amount(budget, SANDBOX_CURRENCY, param="budget")
