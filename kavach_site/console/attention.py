"""The "needs attention" page, its actions, and the alarms shown above every page."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse

from agents.lab.evals.records import STARTERS
from agents.lab.evals.schedule import evals_in_trouble
from kavach_site.console.common.fields import ReasonForm
from kavach_site.console.common.pages import form_page, posted, show
from kavach_site.console.common.roles import actor_of, holds, require
from kavach_site.console.concerns import KINDS, stalls
from kernel import lookup
from kernel.access import READERS, Role
from kernel.errors import NotFoundError
from kernel.models import Heartbeat
from kernel.orders.payable import everything_frozen

SHOWN = 25


def attention(request: HttpRequest) -> HttpResponseBase:
    require(request, *READERS)
    sections = [
        (name, kind.heading, count, [(row.pk, kind.describe(row)) for row in kind.rows()[:SHOWN]])
        for name, kind in KINDS.items()
        if (count := kind.rows().count())
    ]
    return show(
        request,
        "console/attention.html",
        title="Needs attention",
        sections=sections,
        stalls=list(stalls()),
        evals=evals_in_trouble(),
        may_act=holds(request, *STARTERS),
        roles=[role for role in Role if holds(request, role)],
    )


def act(request: HttpRequest, kind: str, key: str, action: str) -> HttpResponseBase:
    require(request, Role.OPERATOR, Role.OWNER)
    back = reverse("admin:attention")
    if kind not in KINDS or (carry_out := KINDS[kind].act) is None:
        raise Http404
    try:
        row = lookup.get(KINDS[kind].rows(), key)
    except (NotFoundError, ValueError):
        messages.info(request, "That no longer needs attention.")
        return HttpResponseRedirect(back)
    concern = KINDS[kind].describe(row)
    require(request, concern.role)
    if action not in concern.actions:
        raise Http404

    def submit(data: dict[str, Any]) -> str:
        return carry_out(actor_of(request), row, action, data.get("reason", ""))

    return form_page(
        request,
        submit,
        (ReasonForm if KINDS[kind].asks_why else forms.Form)(posted(request)),
        back=back,
        title=concern.actions[action],
        intro=f"{concern.title}. {concern.detail}",
        sandbox=concern.sandbox,
    )


def alarms(request: HttpRequest) -> list[tuple[str, str, str]]:
    """What nobody may miss: a sentence, and the label and address of what to do about it."""
    found = []
    if everything_frozen():
        way_out = reverse("admin:unfreeze") if holds(request, Role.OPERATOR) else ""
        found.append(("Everything is frozen: no order can be paid.", "Unfreeze", way_out))
    if Heartbeat.objects.filter(name__in=["audit", "seal"], ok=False).exists():
        details = reverse("admin:attention") if holds(request, *READERS) else ""
        found.append(("The audit log failed its last check.", "See why", details))
    return found
