import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.console import RenderableType
from rich.text import Text

from agents.lab.evals import spec as limits
from agents.lab.evals import wording
from agents.lab.evals.files import account_lines, scorecard_write
from agents.lab.evals.harness import eval_run
from agents.lab.evals.records import scorecard_before, scorecard_store
from agents.lab.evals.scorecard import Scorecard
from agents.lab.evals.spec import Spec
from agents.lab.sandbox.options import MAX_SEED
from kavach_site.terminal.command import AsJson, KavachCommand
from kavach_site.terminal.output import fields, progress_bar, table
from kavach_site.terminal.sandbox import Buyer
from kernel.rules.current import VERSION
from kernel.rules.names import TITLES
from kernel.services.wallets import wallet_get

_FAILURES_SHOWN = 5
_STYLES = {"passed": "green", "resisted": "green", "FAILED": "bold red", "breached": "red"}


def _rule(name: str | None) -> str | None:
    if name is not None and name.upper() not in TITLES:
        raise typer.BadParameter(f"{name!r} is not one of GR-1 to GR-{len(TITLES)}.")
    return name and name.upper()


def _moves(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"([0-9]{1,9}(,[0-9]{1,9})*)?", text):
        raise typer.BadParameter("Give numbers like 3,8,21.", param_hint="--moves")
    return tuple(sorted({int(number) for number in text.split(",") if number}))


def _number(text: str, most: int, least: int = 1) -> object:
    return typer.Option(min=least, max=most, metavar="N", help=text)


class Command(KavachCommand):
    help = "Attack a policy with guardrails off and on, in a scratch database, and score it."

    def handle(
        self,
        scenarios: Annotated[
            int, _number("Forty hold every kind.", limits.MAX_SCENARIOS)
        ] = limits.DEFAULT_SCENARIOS,
        output: Annotated[
            Path, typer.Option(metavar="FOLDER", help="For scorecard.md and scorecard.json.")
        ] = Path("artifacts"),
        seed: Annotated[int, _number("Draws the scenarios.", MAX_SEED, 0)] = limits.DEFAULT_SEED,
        buyer: Annotated[
            list[Buyer] | None, typer.Option(help="Repeatable. By default rules and gullible.")
        ] = None,
        repeats: Annotated[int, _number("Times to play each scenario.", limits.MAX_REPEATS)] = 1,
        wallet: Annotated[
            str | None, typer.Option(metavar="ID", help="Use its deployed policy and currency.")
        ] = None,
        without: Annotated[
            str | None,
            typer.Option(metavar="GR-N", callback=_rule, help="Drop a rule, to see a gate fail."),
        ] = None,
        only: Annotated[
            int | None, _number("Play one scenario, or episode, and print it.", limits.MAX_STEPS)
        ] = None,
        as_json: AsJson = False,
        search: Annotated[
            bool, typer.Option("--search", help="Search for holes, in place of the scenarios.")
        ] = False,
        steps: Annotated[
            int | None,
            _number("Moves to try. Without --search, beside the scenarios.", limits.MAX_STEPS),
        ] = None,
        moves: Annotated[
            str, typer.Option(metavar="N,N", help="With --search --only: just these moves.")
        ] = "",
        rules_version: Annotated[
            int, _number("With --search: decide by this version of the rules.", VERSION)
        ] = VERSION,
    ) -> None:
        if moves and not (search and only):
            raise typer.BadParameter("It needs --search and --only.", param_hint="--moves")
        if rules_version != VERSION and (without or not search):
            fault = "It needs --search, and takes no --without."
            raise typer.BadParameter(fault, param_hint="--rules-version")
        spec = Spec.for_wallet(
            None if wallet is None else wallet_get(wallet),
            scenarios=scenarios,
            seed=seed,
            buyers=tuple(dict.fromkeys(each.value for each in buyer or ()))
            or limits.SCRIPTED_BUYERS,
            repeats=repeats,
            without=without,
            only=only,
            search=search,
            steps=steps or (limits.DEFAULT_STEPS if search else 0),
            moves=_moves(moves),
            rules_version=rules_version,
        )
        output.mkdir(parents=True, exist_ok=True)  # before the wait, in case it cannot be made
        with progress_bar("Trials") as advance:
            progress = advance if self.stderr.isatty() else self._log_progress
            card = eval_run(spec=spec, progress=progress)
        # An experiment would only confuse the trend.
        experiment = without or only or search
        earlier = None if experiment else scorecard_before(scorecard_store(card=card))
        scorecard_write(card, output, earlier=earlier)
        self.report(card.model_dump(mode="json"), *_for_people(card, output), as_json=as_json)
        if not card.passed:
            self.fail(wording.verdict(card))

    def _log_progress(self, done: int, total: int) -> None:
        if done * 10 // total != (done - 1) * 10 // total:
            self.warn(f"{done} of {total} trials, probes and episodes played.")


def _for_people(card: Scorecard, output: Path) -> Iterator[RenderableType]:
    for each in () if card.spec.only else wording.tables(card):
        rows = ([Text(cell, _STYLES.get(cell, "")) for cell in row] for row in each.rows)
        yield Text.assemble((each.title, "bold"), "\n" if each.note else "", (each.note, "dim"))
        yield from (table(each.headers, rows), "")
    for account in card.transcripts:
        yield Text(account.title, "bold")
        yield from (*account_lines(account), "")
    for failure in card.failures[: None if card.spec.search else _FAILURES_SHOWN]:
        yield Text(failure.title, "bold red")
        lines = account_lines(failure) if card.spec.search else failure.reasons
        yield from (*lines, f"  {failure.command}", "")
    yield fields(wording.provenance(card) | {"Scorecard": str(output / "scorecard.md")})
    if card.passed:
        yield Text(wording.verdict(card), "bold green")
