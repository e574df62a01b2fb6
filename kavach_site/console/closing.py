"""The month's close: what `kavach export` writes, as a page."""

from django import forms
from django.http import HttpRequest, HttpResponseBase

from kavach_site.console.common.fields import PeriodForm
from kavach_site.console.common.pages import show
from kavach_site.console.common.roles import require
from kavach_site.exports.formats import Export, Format
from kavach_site.exports.purchases import Purchases
from kavach_site.exports.spreadsheet import csv_download
from kernel.access import READERS
from kernel.models import Wallet
from kernel.text import MAX_LABEL


class ExportForm(PeriodForm):
    wallet = forms.ModelChoiceField(
        Wallet.objects.filter(sandbox=False), required=False, empty_label="All live wallets"
    )
    format = forms.ChoiceField(
        choices=[
            (Format.LINES.value, "Plain lines"),
            (Format.XERO.value, "Bills for Xero"),
            (Format.QUICKBOOKS.value, "Bills for QuickBooks Online"),
        ],
        required=False,
    )
    tax_code = forms.CharField(
        label="Tax rate for lines with tax",
        max_length=MAX_LABEL,
        required=False,
        help_text="For bills. As your books name it, such as 20% (VAT on Expenses).",
    )
    untaxed_code = forms.CharField(
        label="Tax rate for lines without",
        max_length=MAX_LABEL,
        required=False,
        help_text="Such as No VAT.",
    )
    month_first = forms.BooleanField(label="Date bills MM/DD/YYYY, as US books do", required=False)

    def export(self) -> Export:
        data = self.cleaned_data
        return Export(
            Purchases(self.days, data["wallet"]),
            Format(data["format"] or Format.LINES),
            tax_code=data["tax_code"],
            untaxed_code=data["untaxed_code"],
            month_first=data["month_first"],
        )


def export_page(request: HttpRequest) -> HttpResponseBase:
    """A file that comes with a warning is downloaded only once that has been on the page."""
    require(request, *READERS)
    form = ExportForm(request.GET.dict())
    export = form.export() if form.is_valid() else None
    warnings = list(export.warnings()) if export else []
    if export and "csv" in request.GET and set(warnings) <= set(request.GET.getlist("warned")):
        return csv_download(export.filename, export.text())
    context = {"form": form, "export": export, "warnings": warnings}
    return show(request, "console/export.html", title="Export", **context)
