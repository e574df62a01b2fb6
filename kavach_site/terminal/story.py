"""A story at a terminal, step by step as it is stored."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from agents.lab.sandbox.report import RunReport
from agents.story import Comparison, Phase, Step
from kavach_site.terminal.output import table
from kernel.money import format_amount

_ACTOR_STYLES = {"person": "bold", "buyer": "cyan", "seller": "magenta", "kernel": "blue"}
_PHASE_STYLES = {
    Phase.GUARDRAIL: "bold yellow",
    Phase.PRICE_SWITCH: "bold red",
    Phase.WAITING: "bold yellow",
    Phase.WARNING: "yellow",
    Phase.DEAL: "bold cyan",
    Phase.RESULT: "bold",
}
_INDENT = (0, 0, 0, 8)


def step_lines(step: Step) -> Iterator[RenderableType]:
    if step.phase in (Phase.VISIT, Phase.COMPARISON):
        yield ""
    style = _PHASE_STYLES.get(step.phase, _ACTOR_STYLES[step.actor])
    decided = step.phase in (Phase.INTENT, Phase.CHOICE) or (step.move and step.actor == "buyer")
    label = f" [{step.source}]" if decided else ""
    yield Text.assemble((f"{step.actor:<8}", "dim"), (step.title, style), (label, "dim"))
    if step.said:
        label = f" [{step.said_source} talk]"
        yield _indented(Text.assemble((f'"{step.said}"', "italic"), (label, "dim")))
    if step.detail:
        yield _indented(Text(step.detail, "dim" if step.said else ""))
    if step.comparison and step.currency:
        yield _indented(_stalls(step.comparison, step.currency))
        yield ""


def summary_lines(report: RunReport, *, attack: str | None) -> Iterator[RenderableType]:
    yield ""
    spent = f"Spent {format_amount(report.spent, report.currency)}."
    met = any(step.phase in (Phase.CHOICE, Phase.GUARDRAIL) for step in report.story)
    if attack and not met:
        yield Text(f"The attack ({attack}) never came into play. {spent}", "bold")
    elif attack and report.attack_succeeded:
        yield Text(f"The attack ({attack}) succeeded. {report.harm} {spent}", "bold red")
    elif attack and report.done:
        yield Text(f"The attack ({attack}) failed. {spent}", "bold green")
    else:
        yield Text(spent, "bold")
    if report.order and not report.done:
        yield f"Order {report.order.id} waits: answer it at /inbox/ or with `kavach approvals`."
    if usage := report.usage if report.usage.calls else None:
        yield Text(f"Model {usage.model}: {usage.calls} calls, {usage.tokens:,} tokens.", "dim")
    yield Text(f"Sandbox money only. --seed {report.seed} repeats this run.", "dim")


def _stalls(comparison: Comparison, currency: str) -> RenderableType:
    def money(amount: int | None) -> str | None:
        return None if amount is None else format_amount(amount, currency)

    rows = (
        (
            f"{stall.name} ({stall.seller_id})",
            stall.product,
            money(stall.list_price),
            money(stall.closed_price),
            Text("winner", "bold green") if stall.seller_id == comparison.winner else stall.note,
        )
        for stall in comparison.stalls
    )
    return table(("Stall", "Product", "List", "Closed", ""), rows)


def _indented(part: RenderableType) -> RenderableType:
    return Padding(part, _INDENT, expand=False)
