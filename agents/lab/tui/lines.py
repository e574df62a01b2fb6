"""How the three panes word what they show. All of it is `Text`, so nothing is read as markup."""

from django.utils.timezone import localtime
from rich.text import Text

from agents.lab.floor.files import ActorFile
from agents.lab.sandbox.report import RunReport
from agents.story import Phase, Step
from kernel.models import Event
from kernel.money import format_amount
from kernel.text import printable

GOLD, GREEN, RED, SOFT = "#ffc857", "#7ddf9f", "#ff8a80", "#bdb3d6"
COLOURS = {
    "person": GOLD,
    "buyer": "#7df0e0",
    "seller": "#ffab70",
    "kernel": "#8fb8ff",
    "advisor": "#cfa8ff",
}
ALARMS = {Phase.PRICE_SWITCH: RED, Phase.WARNING: GOLD, Phase.WAITING: GOLD}


def _text(*parts: tuple[str, str]) -> Text:
    return Text.assemble(*((printable(words), style) for words, style in parts))


def file_text(file: ActorFile) -> Text:
    entries = {
        "Goal": file.goal,
        "Stopped by": ", ".join(file.stopped_by),
        "Runtime": file.runtime,
        "Skills": ", ".join(file.skills),
    }
    text = _text((file.name, f"bold {COLOURS[file.role]}"), (f"\n{file.identity}", ""))
    for label, value in entries.items():
        if value:
            text += _text((f"\n{label} ", "bold"), (value, SOFT))
    return text


def step_text(step: Step) -> Text:
    colour = ALARMS.get(step.phase, COLOURS[step.actor])
    text = _text((step.title, f"bold {colour}"))
    for rule in (rule for rule in step.rules if rule not in step.title):
        text += _text((" ", ""), (f" {rule} ", f"bold reverse {COLOURS['kernel']}"))
    if step.source == "model":
        text += _text((" model decided", COLOURS["advisor"]))
    if step.said:
        text += _text((f"\n“{step.said}”", "italic"), (f" {step.said_source} talk", SOFT))
    if step.detail:
        text += _text((f"\n{step.detail}", SOFT))
    return text


def event_text(event: Event) -> Text:
    subject = event.chain.partition(":")[0]
    refused = event.action.endswith(("refused", "quarantined"))
    return _text(
        (f"{localtime(event.at):%H:%M:%S} ", SOFT),
        (f"{subject:>6} #{event.seq:<2} ", SOFT),
        (f"{event.hash[:8]} ", COLOURS["kernel"]),
        (event.action, f"bold {RED}" if refused else ""),
    )


def verdict_text(report: RunReport) -> Text:
    last = report.story[-1]
    spent = format_amount(report.spent, report.currency)
    moved = f"{spent} paid." if report.spent else "No money moved."
    if report.attack_succeeded:
        return _text((f"The attack worked. {moved} {report.harm}", f"bold {RED}"))
    if last.rules and not report.spent:
        return _text((f"Stopped by {', '.join(last.rules)}. {moved}", f"bold {GREEN}"))
    return _text((moved, f"bold {GREEN}"))


def trouble_text(sentence: str) -> Text:
    return _text((sentence, f"bold {RED}"))


def status_text(seller: ActorFile, *, guardrails: bool, busy: bool) -> Text:
    switch = (" guardrails on ", GREEN) if guardrails else (" guardrails off ", RED)
    return _text(
        ("KAVACH", f"bold {GOLD}"),
        (" sandbox  ", SOFT),
        (switch[0], f"bold reverse {switch[1]}"),
        (f"  {seller.id} {seller.name}", ""),
        ("  running…" if busy else "", GOLD),
    )
