from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from django_typer.management import command
from rich.console import RenderableType

from kavach_site.hints import new_seller_warnings
from kavach_site.prices import price_in_words
from kavach_site.terminal import AsJson, AsUser, KavachCommand, filled_fields, table
from kavach_site.terminal.output import progress_bar
from kernel.firewall import ALL
from kernel.firewall.verdicts import findings_in
from kernel.lookup import get
from kernel.services.browsing import Screening, listing_of
from kernel.services.catalog import ImportReport, catalog_import
from marketplace.models import Seller
from marketplace.readers import FIELDS, MAX_BYTES, ReadOptions, Skipped

_SHOWN = 10

SellerId = Annotated[str, typer.Option("--seller", metavar="ID", help="The seller's id.")]


class Command(KavachCommand):
    help = "Import and list a seller's products."

    @command(name="import")
    def import_file(
        self,
        file: Annotated[Path, typer.Argument(help="A CSV, TSV or xlsx file.")],
        seller_id: SellerId,
        user: AsUser,
        currency: Annotated[str, typer.Option(help="Where the file names none.")] = "",
        category: Annotated[str, typer.Option(help="Give every product this category.")] = "",
        column: Annotated[
            list[str] | None,
            typer.Option(metavar="FIELD=HEADER", help=f"Fields: {', '.join(FIELDS)}."),
        ] = None,
        ignore: Annotated[
            list[str] | None, typer.Option(metavar="HEADER", help="Leave a column out.")
        ] = None,
        locale: Annotated[str, typer.Option(help="The style of numbers, such as de_DE.")] = "",
        encoding: Annotated[str, typer.Option(help="If not Unicode or Windows-1252.")] = "",
        checked: Annotated[
            bool, typer.Option("--checked", help="Vouch for the categories and attributes.")
        ] = False,
        replace: Annotated[
            bool, typer.Option("--replace", help="Unlist products that are not in the file.")
        ] = False,
        dry_run: Annotated[
            bool, typer.Option("--dry-run", help="Report, but change nothing.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Add and update products from a shop's export. An unknown seller is created."""
        options = ReadOptions(
            currency=currency.strip().upper(),
            category=category.strip(),
            columns=_mapping(column or []),
            ignore=ignore or [],
            locale=locale,
            encoding=encoding,
        )
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        with progress_bar("reading") as advance:
            report = catalog_import(
                actor=self.actor(user),
                seller_id=seller_id,
                content=content,
                filename=file.name,
                options=options,
                checked=checked,
                replace=replace,
                dry_run=dry_run,
                progress=lambda stage, done, total: advance(done, total, stage),
            )
        self.report(_import_json(report), *_summary(report, seller_id, dry_run), as_json=as_json)
        if report.new_seller:
            self.warn(*new_seller_warnings(seller_id))

    @command(name="list")
    def list_products(self, seller_id: SellerId, as_json: AsJson = False) -> None:
        """Show every product that a seller has on sale."""
        products = get(Seller.objects.all(), seller_id).products.filter(listed=True).order_by("id")
        if as_json:
            listings = (
                listing_of(each, Screening(ALL, findings_in(each.verdict, each.seller_texts)))
                for each in products.iterator()
            )
            self.report([listing.model_dump() for listing in listings], as_json=True)
            return
        lines = (
            (p.id, p.sku, p.title, p.category, price_in_words(p), p.available)
            for p in products.iterator()
        )
        self.say(table(["Id", "SKU", "Title", "Category", "Price", "Stock"], lines))


def _mapping(pairs: list[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        field, _, header = (part.strip() for part in pair.partition("="))
        field = field.lower().replace("-", "_")
        if not header or field not in FIELDS or field in mapping:
            raise typer.BadParameter(
                f"{pair!r} is not FIELD=HEADER, with each of {', '.join(FIELDS)} at most once.",
                param_hint="--column",
            )
        mapping[field] = header
    return mapping


def _import_json(report: ImportReport) -> dict[str, object]:
    catalog = report.catalog
    return {
        **asdict(report.counts),
        "skipped": [asdict(row) for row in catalog.skipped],
        "format": catalog.format,
        "columns": [asdict(column) for column in catalog.columns],
        "notes": catalog.notes,
    }


def _summary(report: ImportReport, seller_id: str, dry_run: bool) -> Iterator[RenderableType]:
    catalog, counts = report.catalog, report.counts
    yield (
        f"{'Would import' if dry_run else 'Imported'} {counts.imported:,} "
        f"product{'s' * (counts.imported != 1)} into {'the new seller ' * report.new_seller}"
        f"{seller_id}: {counts.added:,} added, {counts.updated:,} updated, "
        f"{counts.unchanged:,} unchanged."
    )
    used = {column.name: column.header for column in catalog.columns if column.use == "field"}
    facts = {
        "Format": catalog.format,
        "Columns": ", ".join(f"{name}={used[name]}" for name in FIELDS if name in used),
        "Attributes": ", ".join(sorted({key for item in catalog.items for key in item.attributes})),
        "Kept private": ", ".join(c.header for c in catalog.columns if c.use == "private"),
        "Unlisted": counts.unlisted,
        "Not in the file": counts.absent and f"{counts.absent:,}; --replace would unlist them",
    }
    yield filled_fields(facts)
    yield from catalog.notes
    if dry_run:
        first = (
            (item.row, item.title, price_in_words(item), item.stock)
            for item in catalog.items[:_SHOWN]
        )
        yield from ("", table(["Row", "Title", "Price", "Stock"], first))
    if catalog.skipped:
        yield from ("", _skipped_table(catalog.skipped))


def _skipped_table(skipped: list[Skipped]) -> RenderableType:
    rows = defaultdict(list)
    for each in skipped:
        rows[each.reason].append(str(each.row))
    lines = [
        (len(numbers), reason, ", ".join(numbers[:_SHOWN]) + ", …" * (len(numbers) > _SHOWN))
        for reason, numbers in rows.items()
    ]
    if rest := lines[_SHOWN:]:
        lines[_SHOWN:] = [(sum(line[0] for line in rest), "Other reasons; --json has all.", "")]
    return table(["Skipped", "Reason", "Rows"], lines)
