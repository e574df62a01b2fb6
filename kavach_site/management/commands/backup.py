from pathlib import Path
from typing import Annotated

import typer

from kavach_site.operations.backups import backup_write
from kavach_site.terminal import AsJson, KavachCommand


class Command(KavachCommand):
    help = "Write the database and the keys to one file, even while the server runs."

    def handle(
        self, file: Annotated[Path, typer.Argument(help="A new zip file.")], as_json: AsJson = False
    ) -> None:
        backup_write(target=file)
        self.report(
            {"file": str(file), "bytes": file.stat().st_size},
            f"Wrote {file}. It holds the private keys, unencrypted: keep it secret.",
            as_json=as_json,
        )
