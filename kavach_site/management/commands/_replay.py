"""What `audit replay` and `verify` share."""

from dataclasses import asdict

from rich.text import Text

from kavach_site.terminal import KavachCommand, fields
from kernel.replay.verdicts import Aspect, Replay
from kernel.rules.wording import KIND_WORDS

_LABELS: dict[Aspect, str] = {
    "log": "Log intact",
    "signatures": "Signatures valid",
    "decision": "Decision reproduces",
    "ledger": "Ledger agrees",
}
_STYLES = {"pass": "green", "fail": "bold red", "unverifiable": "yellow"}


def replay_report(command: KavachCommand, replay: Replay, *, as_json: bool) -> None:
    lines = {_LABELS[name]: Text(each, _STYLES[each]) for name, each in replay.verdicts.items()}
    if replay.quote_kind:
        lines["Quote"] = Text(KIND_WORDS[replay.quote_kind])
    command.report({"ok": replay.ok, **asdict(replay)}, fields(lines), as_json=as_json)
    if not replay.ok:
        command.fail("\n".join(replay.problems))
