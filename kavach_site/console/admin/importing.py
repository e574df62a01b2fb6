"""Importing a catalog from the browser.

The file stays in the browser, which sends it again for each preview and for the import, so the
server keeps no upload. The reply is JSON Lines: progress, then one line with the report.
"""

import json
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import Any

from django import forms
from django.db import connections
from django.http import HttpRequest, StreamingHttpResponse
from django.template.loader import render_to_string

from kavach_site.console.common.display import list_url
from kavach_site.console.common.roles import actor_of
from kavach_site.exports.spreadsheet import csv_text
from kavach_site.hints import new_seller_warnings
from kavach_site.prices import price_in_words
from kernel.errors import InvalidError, KavachError
from kernel.services.catalog import ImportReport, catalog_import
from marketplace.models import Product
from marketplace.readers import FIELDS, MAX_BYTES, Column, Progress, ReadOptions

_PROGRESS_SECONDS = 0.25
_SHOWN = 8
_IGNORE = "ignore"
# The readers' advice names the command's flags. These are their places on this page.
_FLAGS = {
    r"--column \w+=HEADER( (--column|or) \w+=HEADER)*": "the lists under Columns",
    "--ignore": "Ignore",
    "--currency": "the Currency field",
    "--locale": "Locale (under More options)",
    "--encoding": "Encoding (under More options)",
}


class ImportForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput({"data-max-bytes": MAX_BYTES}),
        help_text="A Shopify or WooCommerce export, a Google or Meta feed, or a table with titles "
        f"and prices. CSV, TSV or xlsx, up to {MAX_BYTES // 2**20} MB.",
    )
    seller = forms.CharField(
        max_length=64,
        widget=forms.TextInput({"list": "sellers", "autocomplete": "off"}),
        help_text="Its id. A new one becomes a live seller that quotes its list prices.",
    )
    currency = forms.CharField(
        max_length=3, required=False, help_text="Such as USD. Needed unless the file says."
    )
    category = forms.CharField(required=False, help_text="Puts every product in this category.")
    locale = forms.CharField(
        max_length=40, required=False, help_text="How numbers are written, such as de_DE."
    )
    encoding = forms.CharField(max_length=40, required=False, help_text="Such as windows-1251.")
    checked = forms.BooleanField(
        label="I have checked its categories and attributes", required=False
    )
    replace = forms.BooleanField(label="Unlist products that are not in the file", required=False)

    def basics(self) -> list[forms.BoundField]:
        return self.visible_fields()[:3]

    def options(self) -> list[forms.BoundField]:
        return self.visible_fields()[3:]


def import_response(request: HttpRequest) -> StreamingHttpResponse:
    """Previews, unless the request says `save`. Each `column` is `FIELD=HEADER`."""
    form = ImportForm(request.POST, request.FILES)
    chosen, saving = request.POST.getlist("column"), "save" in request.POST
    actor = actor_of(request)

    def work(progress: Progress) -> dict[str, str]:
        try:
            data = _valid(form)
            report = catalog_import(
                actor=actor,
                seller_id=data["seller"],
                content=data["file"].read(),
                filename=data["file"].name,
                options=_options(data, chosen),
                checked=data["checked"],
                replace=data["replace"],
                dry_run=not saving,
                progress=progress,
            )
        except KavachError as error:
            columns = [Column(header, "ignored") for header in getattr(error, "headers", ())]
            return _rendered(
                columns or _columns_in(chosen), chosen, error=_without_flags(error.message)
            )
        return _reported(
            report, chosen, saved=saving, seller=data["seller"], category=data["category"]
        )

    context = copy_context()  # it has the request's id, for the audit log
    lines = _with_progress(lambda progress: context.run(work, progress))
    return StreamingHttpResponse(
        (json.dumps(line) + "\n" for line in lines),
        "application/x-ndjson",
        headers={"X-Accel-Buffering": "no"},
    )


def _valid(form: ImportForm) -> dict[str, Any]:
    for name, errors in form.errors.items():
        raise InvalidError("invalid_form", f"{form[name].label}: {errors[0]}", name)
    return form.cleaned_data


def _options(data: dict[str, Any], chosen: list[str]) -> ReadOptions:
    columns: dict[str, str] = {}
    ignore = []
    for use, _, header in (choice.partition("=") for choice in chosen):
        if use == _IGNORE:
            ignore.append(header)
        elif columns.setdefault(use, header) != header:
            raise InvalidError("column_twice", f"Two columns are chosen as the {use}; keep one.")
    return ReadOptions(
        currency=data["currency"].upper(),
        category=data["category"],
        columns=columns,
        ignore=ignore,
        locale=data["locale"],
        encoding=data["encoding"],
    )


def _columns_in(chosen: list[str]) -> list[Column]:
    """So that a choice which made the file unreadable can be taken back."""
    return [Column(choice.partition("=")[2], "ignored") for choice in chosen]


def _reported(
    report: ImportReport, chosen: list[str], *, saved: bool, seller: str, category: str
) -> dict[str, str]:
    catalog, products = report.catalog, list_url(Product, seller=seller)
    skipped = csv_text(["row", "reason"], ((each.row, each.reason) for each in catalog.skipped))
    warnings = list(new_seller_warnings(seller)) if report.new_seller else []
    if category:
        warnings.append(f"Every product goes in the category {category!r}, whatever the file says.")
    context = {
        "report": report,
        "first": [(item, price_in_words(item)) for item in catalog.items[:_SHOWN]],
        "saved": saved,
        "seller": seller,
        "products": products,
        "warnings": warnings,
        "notes": map(_without_flags, catalog.notes),
    }
    return {**_rendered(catalog.columns, chosen, **context), "skipped": "".join(skipped)}


def _without_flags(sentence: str) -> str:
    for flag, place in _FLAGS.items():
        sentence = re.sub(flag, place, sentence)
    return sentence


def _rendered(columns: list[Column], chosen: list[str], **context: Any) -> dict[str, str]:
    uses = [(use, use.replace("_", " ").capitalize()) for use in (*FIELDS, _IGNORE)]
    context |= {
        "columns": [each for each in columns if each.header],
        "chosen": chosen,
        "uses": uses,
    }
    return {"html": render_to_string("console/import_report.html", context)}


def _with_progress(work: Callable[[Progress], dict[str, str]]) -> Iterator[dict[str, Any]]:
    """The work has a thread of its own, as it holds locks and must never wait for the browser."""
    latest: dict[str, Any] = {}

    def run() -> dict[str, str]:
        try:
            return work(
                lambda stage, done, total: latest.update(stage=stage, done=done, total=total)
            )
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1, "import") as pool:
        result = pool.submit(run)
        while wait([result], _PROGRESS_SECONDS).not_done:
            yield {"progress": latest.copy()}
        yield result.result()
