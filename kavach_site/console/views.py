"""Pages that belong to no one record."""

from typing import Any, cast

from django import forms
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse

from kavach_site.console.admin.freezing import FREEZING, UNFREEZING, freeze_submit
from kavach_site.console.common.fields import ReasonForm, password_field
from kavach_site.console.common.pages import done, form_page, posted, show
from kavach_site.console.common.roles import actor_of, require
from kernel.access import Role, require_person
from kernel.errors import InvalidError
from kernel.services.people import user_issue_token, user_set_password


class OwnPasswordForm(forms.Form):
    current = password_field("Current password", autocomplete="current-password")
    password = password_field("New password", help_text="At least 8 characters.")
    again = password_field("New password again")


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
        return show(request, "console/secret.html", secret=secret, **context)

    intro = (
        "With a token, a chat bot or another front end can answer orders in your name. "
        "A new one replaces your last."
    )
    return form_page(request, submit, intro=intro, button="Issue a token", **context)


def password(request: HttpRequest) -> HttpResponseBase:
    user = cast(User, request.user)

    def submit(data: dict[str, Any]) -> HttpResponseBase:
        if not user.check_password(data["current"]):
            raise InvalidError("wrong_password", "That is not your current password.", "current")
        if data["again"] != data["password"]:
            raise InvalidError("passwords_differ", "The two new passwords differ.", "again")
        user_set_password(actor=actor_of(request), user=user, password=data["password"])
        update_session_auth_hash(request, user)
        return done(request, "Your password was changed.", request.path)

    return form_page(
        request,
        submit,
        OwnPasswordForm(posted(request)),
        back=reverse("admin:index"),
        title="Change password",
        intro="This signs you out of every other browser and revokes your API token.",
    )
