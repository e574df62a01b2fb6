from pathlib import Path
from typing import Annotated

import typer

from kavach_site.operations.backups import backup_restore
from kavach_site.terminal import AsJson, KavachCommand
from kernel.services.keys import key_origin


class Command(KavachCommand):
    help = "Load a backup into an empty home and database."

    def handle(
        self,
        file: Annotated[Path, typer.Argument(help="Written by `kavach backup`.")],
        frozen: Annotated[
            bool, typer.Option("--frozen", help="Pay nothing until an operator unfreezes.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        backup_restore(source=file, frozen=frozen)
        origin = key_origin()
        self.report(
            {"origin": origin, "frozen": frozen},
            f"Restored {origin}. Check it with `kavach audit verify` before you serve it.",
            "No payout is sent until an operator has run `kavach payout reconcile` on its wallet.",
            *(["Everything is frozen until an operator unfreezes it."] if frozen else []),
            as_json=as_json,
        )
