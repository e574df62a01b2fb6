"""Pages that belong to no one record."""

from datetime import timedelta
from typing import Any, cast

from django import forms
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse

from kavach_site.console.admin.freezing import (
    FREEZING,
    FROZEN_AGAIN,
    UNFREEZING,
    UnfreezeForm,
    freeze_submit,
)
from kavach_site.console.common.editing import NOT_REISSUED, EditForm
from kavach_site.console.common.fields import (
    PASSWORD_HINT,
    ReasonForm,
    duration_field,
    password_field,
    refuse_guessable,
)
from kavach_site.console.common.pages import done, form_page, posted, show
from kavach_site.console.common.roles import actor_of, require
from kernel.access import Role
from kernel.errors import InvalidError
from kernel.models import PersonToken
from kernel.services.people import (
    token_revision,
    user_issue_token,
    user_revoke_token,
    user_set_password,
)


class OwnPasswordForm(forms.Form):
    current = password_field("Current password", autocomplete="current-password")
    password = password_field("New password", help_text=PASSWORD_HINT)
    again = password_field("New password again")


class TokenForm(EditForm):
    lasts = duration_field(
        "A new token lasts", required=False, help_text="Such as 90d. Left empty, it never expires."
    )


def freeze(request: HttpRequest, *, frozen: bool) -> HttpResponseBase:
    require(request, Role.OPERATOR)
    return form_page(
        request,
        freeze_submit(request, "all", "", frozen=frozen),
        ReasonForm(posted(request)) if frozen else UnfreezeForm(request, "all", ""),
        back=reverse("admin:index"),
        title="Freeze everything" if frozen else "Unfreeze everything",
        intro=FREEZING if frozen else f"{UNFREEZING} Whatever was frozen on its own stays frozen.",
        if_stale=FROZEN_AGAIN,
        danger=frozen,
    )


def token(request: HttpRequest) -> HttpResponseBase:
    require(request, *Role)
    user, title = cast(User, request.user), "Your API token"

    def submit(data: dict[str, Any]) -> HttpResponseBase:
        if "revoke" in request.POST:
            user_revoke_token(actor=actor_of(request), user=user)
            return done(request, "Your token was revoked.", request.path)
        secret = user_issue_token(
            actor=actor_of(request),
            user=user,
            revision=data["revision"],
            lifetime=None if data["lasts"] is None else timedelta(seconds=data["lasts"]),
        )
        return show(request, "console/secret.html", secret=secret, title=title, back=request.path)

    return form_page(
        request,
        submit,
        TokenForm(posted(request), revision=token_revision(user), initial={"lasts": "90d"}),
        back=reverse("admin:index"),
        template="console/token.html",
        title=title,
        intro="With a token, a chat bot or your payment system can use your roles over the API.",
        if_stale=NOT_REISSUED,
        token=PersonToken.objects.filter(user=user).first(),
    )


def password(request: HttpRequest) -> HttpResponseBase:
    user = cast(User, request.user)

    def submit(data: dict[str, Any]) -> HttpResponseBase:
        if not user.check_password(data["current"]):
            raise InvalidError("wrong_password", "That is not your current password.", "current")
        if data["again"] != data["password"]:
            raise InvalidError("passwords_differ", "The two new passwords differ.", "again")
        refuse_guessable(data["password"], user.username)
        user_set_password(actor=actor_of(request), user=user, password=data["password"])
        update_session_auth_hash(request, user)
        return done(request, "Your password was changed.", request.path)

    return form_page(
        request,
        submit,
        OwnPasswordForm(posted(request)),
        back=reverse("admin:index"),
        title="Change password",
        intro="This signs you out of every other browser and revokes your API token and apps.",
    )
