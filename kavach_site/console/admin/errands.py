from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.text import Truncator

from approvals.wording import constraints_sentence
from kavach_site.console.common.base import RecordAdmin
from kavach_site.console.common.display import (
    badge,
    column,
    link_column,
    list_url,
    money_column,
    time_column,
)
from kavach_site.console.common.filters import date_filters, text_filter
from kavach_site.console.history.timeline import errand_story
from kernel.models import Address, Agent, Errand, Event, Mandate, Order, Wallet


@admin.register(Errand)
class ErrandAdmin(RecordAdmin):
    about = "An errand is one shopping job under a mandate, whether or not it led to an order."
    sandbox_field = "wallet__sandbox"
    list_select_related = ["wallet"]
    search_fields = ["id", "goal", "requester", "reference"]
    list_filter = [
        *date_filters("created_at"),
        *(text_filter(name, name, f"{name}_id") for name in ("agent", "wallet", "mandate")),
    ]
    list_display = [
        "id",
        column("Goal", lambda errand: Truncator(errand.goal).chars(36)),
        link_column("Agent", Agent, "agent_id"),
        money_column("Spent or held", "committed", "wallet.currency"),
        column("Guardrails", lambda errand: "On" if errand.guardrails else badge("Off", "warn")),
        time_column("Started", "created_at"),
    ]
    fields = [
        *list_display[2:],
        money_column("Budget", "budget", "wallet.currency", empty="The mandate's"),
        column("Goods", lambda errand: constraints_sentence(errand.constraints) or "The mandate's"),
        link_column("Wallet", Wallet, "wallet_id"),
        link_column("Mandate", Mandate, "mandate_id"),
        link_column("Ships to", Address, "ship_to_id"),
        column("Requester, says the agent", lambda errand: errand.requester or "-"),
        column("Reference, says the agent", lambda errand: errand.reference or "-"),
        "operations",
    ]

    def record_context(self, request: HttpRequest, errand: Errand) -> dict[str, Any]:
        return {"timeline": errand_story(errand.id, errand.wallet.currency)}

    def related(self, errand: Errand) -> dict[str, str]:
        return {
            "Orders": list_url(Order, errand=errand.id),
            "Audit events": list_url(Event, chain=f"errand:{errand.id}"),
        }
