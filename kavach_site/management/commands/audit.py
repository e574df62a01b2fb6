import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.management.commands._replay import replay_report
from kavach_site.terminal import AsJson, AsUser, KavachCommand
from kavach_site.terminal.output import progress_bar
from kernel.errors import InvalidError
from kernel.services.audit import (
    MAX_PROBLEMS,
    Report,
    audit_verify,
    evidence_export,
    log_seal,
    order_replay,
)
from kernel.services.audit_watch import audit_check
from kernel.services.keys import key_rotate, verifier_key

MAX_CHECKPOINT = 65_536

OrderId = Annotated[str, typer.Argument(metavar="ORDER")]
Output = Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="Where to write it.")]
Kept = Annotated[
    Path | None,
    typer.Option("--checkpoint", metavar="FILE", help="An earlier one that the log must extend."),
]


class Command(KavachCommand):
    help = "Replay orders, verify the log, export evidence and rotate the signing key."

    @command()
    def replay(self, order_id: OrderId, as_json: AsJson = False) -> None:
        """Check one order's log, signatures and ledger, and run its decision again."""
        replay_report(self, order_replay(order_id), as_json=as_json)

    @command()
    def verify(self, kept: Kept = None, as_json: AsJson = False) -> None:
        """Check the whole log and ledger. Orders can go on meanwhile."""
        with progress_bar("Verifying") as progress:
            if kept:
                report = audit_verify(checkpoint=_read_checkpoint(kept), progress=progress)
            else:
                report = audit_check(progress=progress)
        self.report({"ok": report.ok, **vars(report)}, *_summary(report), as_json=as_json)
        if not report.ok:
            more = ["There may be more."] if len(report.problems) == MAX_PROBLEMS else []
            self.fail("\n".join([*report.problems, *more]))

    @command()
    def checkpoint(self, output: Output, as_json: AsJson = False) -> None:
        """Seal the log and write its signed checkpoint, to be kept somewhere else."""
        checkpoint = log_seal()
        output.write_text(checkpoint.note, "utf-8")
        self.report(
            {"file": str(output), "size": checkpoint.size, "checkpoint": checkpoint.note},
            f"Wrote a checkpoint of {checkpoint.size:,} leaves to {output}. "
            "Keep it out of reach of whoever runs this database.",
            as_json=as_json,
        )

    @command()
    def key(self, as_json: AsJson = False) -> None:
        """Print the public key that `kavach verify` takes."""
        log_seal()
        key = str(verifier_key())
        self.report({"key": key}, key, as_json=as_json)

    @command()
    def export(self, order_id: OrderId, output: Output, as_json: AsJson = False) -> None:
        """Write one order's evidence as a file that anyone can verify."""
        output.write_text(evidence_export(order_id), "utf-8")
        key = str(verifier_key())
        self.report(
            {"order": order_id, "file": str(output), "key": key},
            f"Wrote the evidence for {order_id}. To check it:",
            shlex.join(["kavach", "verify", str(output), "--key", key]),
            as_json=as_json,
        )

    @command(name="rotate-key")
    def rotate_key(self, user: AsUser, as_json: AsJson = False) -> None:
        """Sign with a new key from now on. Old records and evidence still verify."""
        key = str(key_rotate(actor=self.actor(user)))
        self.report({"key": key}, key, as_json=as_json)
        self.warn("Back up the keys again: an earlier backup lacks this one.")


def _summary(report: Report) -> Iterator[str]:
    checked = f"{report.events:,} events, {report.leaves:,} leaves and {report.orders:,} orders"
    yield f"{'The log and the ledger are sound' if report.ok else 'FAILED'}: {checked}."
    if report.unsealed_since:
        since = f"{report.unsealed_since:%Y-%m-%d %H:%M:%S} UTC"
        yield f"Events not yet sealed: {report.unsealed:,}, the oldest from {since}."
    else:
        yield "No event is waiting to be sealed."


def _read_checkpoint(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            return stream.read(MAX_CHECKPOINT)
    except UnicodeDecodeError:
        message = f"{file} is not UTF-8 text; save the checkpoint as UTF-8."
        raise InvalidError("invalid_checkpoint", message, "checkpoint") from None
