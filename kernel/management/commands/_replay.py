"""What `audit replay` and `verify` share."""

from rich.text import Text

from kernel.cli import KavachCommand, fields
from kernel.replay.verdicts import Aspect, Replay

_LABELS: dict[Aspect, str] = {
    "log": "Log intact",
    "signatures": "Signatures valid",
    "decision": "Decision reproduces",
    "ledger": "Ledger agrees",
}
_STYLES = {"pass": "green", "fail": "bold red", "unverifiable": "yellow"}


def replay_report(command: KavachCommand, replay: Replay, *, as_json: bool) -> None:
    verdicts = replay.verdicts
    command.report(
        {"ok": replay.ok, **verdicts, "problems": replay.problems},
        fields({_LABELS[aspect]: Text(each, _STYLES[each]) for aspect, each in verdicts.items()}),
        as_json=as_json,
    )
    if not replay.ok:
        command.fail("\n".join(replay.problems))
