"""Pages that belong to no one record."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse

from kernel.access import Role, require_person
from kernel.admin.fields import ReasonForm
from kernel.admin.freezing import FREEZING, UNFREEZING, freeze_submit
from kernel.admin.pages import form_page, posted, show
from kernel.admin.roles import actor_of, require
from kernel.services.people import user_issue_token


def freeze(request: HttpRequest, *, frozen: bool) -> HttpResponseBase:
    require(request, Role.OPERATOR)
    return form_page(
        request,
        freeze_submit(request, "all", "", frozen=frozen),
        ReasonForm(posted(request)),
        back=reverse("admin:index"),
        title="Freeze everything" if frozen else "Unfreeze everything",
        intro=FREEZING if frozen else f"{UNFREEZING} Whatever was frozen on its own stays frozen.",
        danger=frozen,
    )


def token(request: HttpRequest) -> HttpResponseBase:
    require(request, Role.APPROVER)
    context: dict[str, Any] = {"title": "Approver's API token", "back": reverse("admin:index")}

    def submit(data: dict[str, Any]) -> HttpResponseBase:
        actor = actor_of(request)
        secret = user_issue_token(actor=actor, user=require_person(actor, Role.APPROVER))
        return show(request, "console/secret.html", secret=secret, button="Done", **context)

    intro = (
        "With a token, a chat bot or another front end can answer orders in your name. "
        "A new one replaces your last."
    )
    return form_page(request, submit, intro=intro, button="Issue a token", **context)
