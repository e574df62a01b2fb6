from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from kavach_site.exports.formats import Export, Format
from kavach_site.exports.purchases import Purchases
from kavach_site.terminal import AsJson, KavachCommand, table
from kavach_site.terminal.listing import OnlyId
from kernel.calendar import Days
from kernel.money import format_amount
from kernel.services.wallets import wallet_get

_DAY = ["%Y-%m-%d"]


class Command(KavachCommand):
    help = "Write purchases and refunds as CSV: plain lines, or bills for Xero or QuickBooks."

    def handle(
        self,
        first: Annotated[datetime, typer.Option("--from", formats=_DAY, metavar="DATE")],
        last: Annotated[
            datetime, typer.Option("--to", formats=_DAY, metavar="DATE", help="It counts too.")
        ],
        output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", dir_okay=False)],
        wallet: OnlyId = None,
        format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.LINES,
        tax_code: Annotated[
            str, typer.Option(metavar="NAME", help="Your books' tax rate for a line with tax.")
        ] = "",
        untaxed_code: Annotated[
            str, typer.Option(metavar="NAME", help="And for a line without.")
        ] = "",
        month_first: Annotated[
            bool, typer.Option("--month-first", help="Date bills MM/DD/YYYY, as US books do.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        days = Days.between(first.date(), last.date())
        purchases = Purchases(days, None if wallet is None else wallet_get(wallet))
        export = Export(purchases, format, tax_code, untaxed_code, month_first)
        if not output.parent.is_dir():
            self.fail(f"There is no folder {output.parent}.")
        # Half a file would import without complaint, so it gets its name only when it is whole.
        with TemporaryDirectory(dir=output.parent) as folder:
            draft = Path(folder) / output.name
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(export.text())
            draft.replace(output)

        warnings = list(export.warnings())
        for warning in warnings:
            self.warn(warning)
        rows = [
            (each.purchases, each.refunds, format_amount(each.spent, each.currency))
            for each in purchases.totals
        ]
        totals = [asdict(each) | {"spent": each.spent} for each in purchases.totals]
        self.report(
            {"file": str(output), "totals": totals, "warnings": warnings},
            f"Wrote {output}, for {days} in {days.zone}.",
            table(["Purchases", "Refunds", "Spent, by the ledger"], rows)
            if rows
            else "Nothing was bought or refunded.",
            as_json=as_json,
        )
