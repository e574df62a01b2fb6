import json
from typing import Any

from django.contrib import admin
from django.db.models import Case, Model, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Substr
from django.http import HttpRequest, HttpResponseBase

from kavach_site.console.common.base import RecordAdmin, list_page
from kavach_site.console.common.display import column, link, list_url, time_column
from kavach_site.console.common.filters import choice_filter, date_filters, text_filter
from kavach_site.console.common.roles import actor_of
from kavach_site.console.concerns import check_request
from kavach_site.console.history.narrator import narrate
from kavach_site.console.history.timeline import Timeline
from kavach_site.exports.spreadsheet import csv_response
from kernel.access import READERS, Role
from kernel.models import Agent, Errand, Event, Heartbeat, Mandate, Order, Wallet
from kernel.services.audit_watch import WHOLE
from marketplace.models import Seller

# What each kind of chain is about, and the way from there to its `sandbox` flag.
_SUBJECTS: dict[str, tuple[type[Model], str]] = {
    "order": (Order, "sandbox"),
    "errand": (Errand, "wallet__sandbox"),
    "mandate": (Mandate, "wallet__sandbox"),
    "wallet": (Wallet, "sandbox"),
    "policy": (Wallet, "sandbox"),
    "agent": (Agent, "sandbox"),
    "seller": (Seller, "sandbox"),
}
_KINDS = [("changes", "Anything but shopping")] + [
    (kind, kind.capitalize()) for kind in (*_SUBJECTS, "user", "installation")
]


def _of_kind(kind: str) -> Q:
    if kind == "changes":
        return ~(_of_kind("order") | _of_kind("errand"))
    return Q(chain__startswith=f"{kind}:")


def _subject(event: Event) -> str:
    kind, _, pk = event.chain.partition(":")
    return link(_SUBJECTS[kind][0], pk, event.chain) if pk and kind in _SUBJECTS else event.chain


def _currency(event: Event) -> str:
    kind, _, pk = event.chain.partition(":")
    if kind not in ("order", "errand", "mandate", "wallet", "policy"):
        return ""
    model = _SUBJECTS[kind][0]
    field = "currency" if model is Wallet else "wallet__currency"
    return model._default_manager.filter(pk=pk).values_list(field, flat=True).first() or ""


def _indented(body: str) -> str:
    try:
        return json.dumps(json.loads(body), indent=2)
    except ValueError:
        return body


@admin.register(Event)
class EventAdmin(RecordAdmin):
    about = "The audit log: every step of every purchase, and every change that staff have made."
    sandbox_field = "sandbox"
    record_template = "console/event.html"
    search_fields = ["chain", "action", "actor__exact", "hash__exact"]
    list_filter = [
        choice_filter("subject", "subject", _KINDS, _of_kind),
        *date_filters("at"),
        *(text_filter(name, name, name) for name in ("actor", "action", "chain")),
    ]
    list_display = [time_column("At", "at"), "action", "actor", column("Chain", _subject), "seq"]
    fields = [*list_display, "hash"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Event]:
        def flag(kind: str, model: type[Model], field: str) -> When:
            subject = model._default_manager.filter(pk=Substr(OuterRef("chain"), len(kind) + 2))
            return When(_of_kind(kind), then=Subquery(subject.order_by().values(field)))

        flags = (flag(kind, *subject) for kind, subject in _SUBJECTS.items())
        return Event.objects.annotate(sandbox=Case(*flags, default=Value(False)))

    def record_context(self, request: HttpRequest, event: Event) -> dict[str, Any]:
        timeline = Timeline("What happened", narrate([event], _currency(event)))
        return {"timeline": timeline, "body": _indented(event.body)}

    def related(self, event: Event) -> dict[str, str]:
        return {
            "The whole chain": list_url(Event, chain=event.chain),
            "By this actor": list_url(Event, actor=event.actor),
        }

    @list_page("Verify the whole log", Role.OPERATOR, icon="verified_user")
    def verify(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            check_request(actor=actor_of(request), job="audit", reason="The whole log")
            return "A worker will verify the whole log. A failure will show on every page."

        last = Heartbeat.objects.filter(name=WHOLE).first()
        passed = f"last passed on {last.at:%Y-%m-%d at %H:%M} UTC" if last else "has not passed yet"
        intro = (
            "The hourly check reads only what was written since the one before. "
            f"The check of the whole log runs weekly, and {passed}. Orders go on meanwhile."
        )
        return self.form_page(request, None, submit, intro=intro)

    @list_page("Export CSV", *READERS, icon="download")
    def export(self, request: HttpRequest) -> HttpResponseBase:
        names = ["at", "chain", "seq", "action", "actor", "sandbox", "hash", "body"]
        events = self.filtered(request).values_list(*names)
        return csv_response("events.csv", names, events.iterator())
