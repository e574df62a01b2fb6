from pathlib import Path
from typing import Annotated

import typer

from kavach_site.management.commands._replay import replay_report
from kavach_site.terminal import AsJson, KavachCommand
from kernel.formats.notes import NoteError, VerifierKey
from kernel.replay.evidence import MAX_EVIDENCE_BYTES, evidence_verify

Keys = Annotated[
    list[str],
    typer.Option("--key", metavar="KEY", help="As `audit key` prints it. Repeat it to trust more."),
]


class Command(KavachCommand):
    help = "Check an evidence file with only the public key: no database, no network."

    def handle(
        self,
        file: Annotated[Path, typer.Argument(metavar="FILE", help="From `audit export`.")],
        keys: Keys,
        as_json: AsJson = False,
    ) -> None:
        try:
            trusted = [VerifierKey.parse(key.strip()) for key in keys]
        except NoteError as fault:
            message = f"the key {fault}; `kavach audit key` prints it."
            raise typer.BadParameter(message, param_hint="--key") from None
        with file.open("rb") as stream:
            replay = evidence_verify(stream.read(MAX_EVIDENCE_BYTES + 1), trusted)
        replay_report(self, replay, as_json=as_json)
