from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.text import Truncator

from agents.models import Run
from agents.runs.report import run_view
from kavach_site.console.common.base import RecordAdmin
from kavach_site.console.common.display import (
    Tone,
    badge,
    column,
    link_column,
    money_column,
    time_column,
)
from kavach_site.console.common.filters import choice_filter, date_filters, text_filter
from kernel.models import Agent, Errand, Mandate, Order

_EXITS: dict[str, tuple[str, Tone]] = {
    "ordered": ("Ordered", "good"),
    "walked_away": ("Walked away", "plain"),
    "out_of_budget": ("Out of budget", "warn"),
    "stopped": ("Stopped", "warn"),
    "failed": ("Failed", "bad"),
}


@admin.register(Run)
class RunAdmin(RecordAdmin):
    about = "A run is Kavach's own buyer doing an errand, with the rights of any other agent."
    sandbox_field = "mandate__wallet__sandbox"
    record_template = "console/run.html"
    list_select_related = ["mandate__wallet"]
    search_fields = ["id", "idempotency_key__exact"]
    list_filter = [
        choice_filter("exit", "exit", ((name, told[0]) for name, told in _EXITS.items()), "exit"),
        *date_filters("created_at"),
        text_filter("agent", "agent", "agent_id"),
    ]
    list_display = [
        "id",
        column("Exit", lambda run: badge(*_EXITS.get(run.exit, ("Working", "info")))),
        column("Goal", lambda run: Truncator(run.plan["goal"]).chars(50)),
        link_column("Agent", Agent, "agent_id"),
        time_column("Started", "created_at"),
    ]
    fields = [
        *list_display,
        column("Buyer", lambda run: run.plan["buyer"]),
        money_column("Ceiling", "ceiling", "mandate.currency"),
        link_column("Order", Order, "order_id"),
        link_column("Errand", Errand, "errand_id"),
        link_column("Mandate", Mandate, "mandate_id"),
    ]

    def record_context(self, request: HttpRequest, run: Run) -> dict[str, Any]:
        return {"view": run_view(run)}
