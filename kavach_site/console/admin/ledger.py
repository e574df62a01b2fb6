from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase

from kavach_site.console.common.base import RecordAdmin, list_page
from kavach_site.console.common.display import (
    Tone,
    badge,
    column,
    link_column,
    money_column,
    time_column,
)
from kavach_site.console.common.filters import choice_filter, date_filters, text_filter
from kavach_site.exports.spreadsheet import csv_response
from kernel.access import READERS
from kernel.models import Hold, LedgerEntry, Order, Wallet
from kernel.money import major_units

_HOLD_TONES: dict[str, Tone] = {Hold.Status.OPEN: "warn", Hold.Status.CAPTURED: "good"}
# Each header's field. The last two repeat `from` and `to`, for programs that read those names.
_EXPORTED = {
    "id": "id",
    "created_at": "created_at",
    "kind": "kind",
    "from": "debit",
    "to": "credit",
    "wallet_id": "wallet_id",
    "order_id": "order_id",
    "amount": "amount",
    "currency": "currency",
    "sandbox": "wallet__sandbox",
    "debit": "debit",
    "credit": "credit",
}


@admin.register(Hold)
class HoldAdmin(RecordAdmin):
    about = "A hold sets funds, budget and stock aside for an order. It is captured or released."
    sandbox_field = "order__sandbox"
    list_select_related = ["order"]
    search_fields = ["order__id__startswith"]
    list_filter = [
        choice_filter("status", "status", Hold.Status.choices, "status"),
        *date_filters("created_at"),
        text_filter("wallet", "wallet", "order__wallet_id"),
        text_filter("order", "order", "order_id"),
    ]
    list_display = fields = [
        time_column("Placed", "created_at"),
        column(
            "Status",
            lambda hold: badge(hold.get_status_display(), _HOLD_TONES.get(hold.status, "plain")),
        ),
        money_column("Amount", "amount", "order.currency"),
        link_column("Order", Order, "order_id"),
        link_column("Wallet", Wallet, "order.wallet_id"),
        time_column("Ended", "ended_at"),
    ]


@admin.register(LedgerEntry)
class LedgerEntryAdmin(RecordAdmin):
    about = (
        "Each entry moves one amount from one account to another. None is ever changed. "
        "The export leaves out the sandbox unless you filter for it."
    )
    sandbox_field = "wallet__sandbox"
    ordering = ["-created_at", "-id"]  # an entry's id starts with its kind
    list_select_related = ["wallet"]
    search_fields = ["id", "debit__exact", "credit__exact"]
    list_filter = [
        choice_filter("kind", "kind", LedgerEntry.Kind.choices, "kind"),
        *date_filters("created_at"),
        text_filter("wallet", "wallet", "wallet_id"),
        text_filter("order", "order", "order_id"),
    ]
    list_display = [
        time_column("Booked", "created_at"),
        column("Kind", lambda entry: entry.get_kind_display()),
        money_column("Amount", "amount"),
        column("From", lambda entry: entry.debit),
        column("To", lambda entry: entry.credit),
        link_column("Order", Order, "order_id"),
    ]
    fields = ["id", *list_display, link_column("Wallet", Wallet, "wallet_id")]

    @list_page("Export CSV", *READERS, icon="download")
    def export(self, request: HttpRequest) -> HttpResponseBase:
        entries = self.filtered(request)
        if not any(request.GET.get(name) for name in ("realm", "wallet", "order")):
            entries = entries.filter(wallet__sandbox=False)
        rows = (
            [
                major_units(entry["amount"], entry["currency"])
                if name == "amount"
                else entry[field]
                for name, field in _EXPORTED.items()
            ]
            for entry in entries.values(*set(_EXPORTED.values())).iterator()
        )
        return csv_response("ledger.csv", list(_EXPORTED), rows)
