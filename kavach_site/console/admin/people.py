from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase

from kavach_site.console.absence import absence_page
from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.display import badge, column, list_url, time_column, url_of
from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.fields import (
    PASSWORD_HINT,
    lines_field,
    password_field,
    refuse_guessable,
)
from kavach_site.console.common.filters import text_filter
from kavach_site.console.common.pages import done, posted, warn
from kavach_site.console.common.roles import actor_of
from kavach_site.console.history.timeline import history
from kavach_site.hints import group_warnings
from kernel.access import Role
from kernel.errors import ForbiddenError
from kernel.models import Event, Order
from kernel.services.people import user_add, user_revision, user_set_password, user_update
from kernel.services.second_factors import has_second_factor, second_factor_remove

_ROLES = {
    Role.OWNER: "Owner: keeps wallets, policy, agents, mandates, the catalog and people",
    Role.APPROVER: "Approver: answers waiting orders in the inbox",
    Role.AUDITOR: "Auditor: reads everything, replays orders and exports evidence",
    Role.OPERATOR: "Operator: freezes, refunds and sees to what is stuck",
}
_PASSWORD_HINT = f"{PASSWORD_HINT} They can change it after signing in."


class AccessForm(forms.Form):
    email = forms.EmailField(required=False, help_text="Where requests for approval are sent.")
    roles = forms.MultipleChoiceField(
        choices=[(role.value, label) for role, label in _ROLES.items()],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    groups = lines_field(
        "Approver groups",
        help_text="One a line, such as finance. A policy's tier can ask one of these groups.",
    )

    def clean_groups(self) -> list[str]:
        groups: list[str] = self.cleaned_data["groups"] or []
        if any(name in _ROLES for name in groups):
            raise forms.ValidationError("That is the name of a role; tick it above instead.")
        if groups and Role.APPROVER not in self.cleaned_data.get("roles", ()):
            raise forms.ValidationError("Only an approver can answer for a group; tick that role.")
        return groups


class NewPersonForm(AccessForm):
    field_order = ["username", "password"]

    username = forms.CharField(
        label="Name",
        max_length=150,
        help_text="What they sign in with. The audit log goes by it, so it never changes.",
    )
    password = password_field("Password", help_text=_PASSWORD_HINT)


class PersonForm(EditForm, AccessForm):
    active = forms.BooleanField(
        required=False, help_text="Untick this when someone leaves. Their records stay."
    )


class PasswordForm(forms.Form):
    password = password_field("Password", help_text=_PASSWORD_HINT)


def _groups(user: User, *, roles: bool) -> list[str]:
    return sorted(group.name for group in user.groups.all() if (group.name in _ROLES) == roles)


def _signs_in_with(user: User) -> str:
    if hasattr(user, "identity"):
        return "The provider"
    return "Password and code" if hasattr(user, "second_factor") else "Password"


def _withheld(user: User) -> str:
    offered = user.identity.groups if hasattr(user, "identity") else ()
    return ", ".join(sorted({*offered} - {group.name for group in user.groups.all()})) or "-"


@admin.register(User)
class PersonAdmin(RecordAdmin):
    about = "Roles decide what each person may do, here, in the inbox and on the command line."
    view_roles = [Role.OWNER, Role.AUDITOR]
    ordering = ["username"]
    search_fields = ["username", "email"]
    list_filter = [text_filter("role or group", "group", "groups__name")]
    list_display = [
        column("Name", lambda user: user.username),
        column(
            "Status", lambda user: badge("Active", "good") if user.is_active else badge("Inactive")
        ),
        column("Roles", lambda user: ", ".join(_groups(user, roles=True)) or "-"),
        column("Approver groups", lambda user: ", ".join(_groups(user, roles=False)) or "-"),
        "email",
        column("Signs in with", _signs_in_with),
        time_column("Last signed in", "last_login"),
    ]
    fields = [*list_display, column("Offered by the provider, not given", _withheld)]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return User.objects.select_related("identity", "second_factor").prefetch_related("groups")

    def record_context(self, request: HttpRequest, user: User) -> dict[str, Any]:
        return {"timeline": history(f"user:{user.pk}")}

    def related(self, user: User) -> dict[str, str]:
        return {
            "What they did": list_url(Event, actor=user.username),
            "Orders they answered": list_url(Order, approver=user.username),
        }

    @list_page("Add user", Role.OWNER, icon="add")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            refuse_guessable(data["password"], data["username"])
            user = user_add(
                actor=actor_of(request),
                username=data["username"],
                password=data["password"],
                email=data["email"],
                groups=data["roles"] + data["groups"],
            )
            warn(request, group_warnings(data["groups"]))
            return done(request, f"{user.username} can now sign in.", url_of(user))

        return self.form_page(request, None, submit, NewPersonForm(posted(request)))

    @record_page("Edit", Role.OWNER, icon="edit")
    def edit(self, request: HttpRequest, user: User) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            user_update(
                actor=actor_of(request),
                user=user,
                email=data["email"],
                active=data["active"],
                groups=data["roles"] + data["groups"],
                revision=data["revision"],
            )
            warn(request, group_warnings(data["groups"]))
            return f"{user.username} was saved."

        initial = {
            "email": user.email,
            "active": user.is_active,
            "roles": _groups(user, roles=True),
            "groups": "\n".join(_groups(user, roles=False)),
        }
        form = PersonForm(posted(request), revision=user_revision(user), initial=initial)
        return self.form_page(request, user, submit, form, button="Save")

    @record_page(
        "Set password", Role.OWNER, icon="password", when=lambda user: not hasattr(user, "identity")
    )
    def password(self, request: HttpRequest, user: User) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            refuse_guessable(data["password"], user.username)
            user_set_password(actor=actor_of(request), user=user, **data)
            return "The password was set."

        intro = f"This signs {user.username} out everywhere, and revokes their API token and apps."
        return self.form_page(request, user, submit, PasswordForm(posted(request)), intro=intro)

    @record_page(
        "Delegate",
        Role.OWNER,
        icon="event_busy",
        when=lambda user: Role.APPROVER in _groups(user, roles=True),
    )
    def away(self, request: HttpRequest, user: User) -> HttpResponseBase:
        return absence_page(request, user, back=url_of(user))

    @record_page("Reset one-time codes", Role.OWNER, icon="phonelink_erase", when=has_second_factor)
    def reset(self, request: HttpRequest, user: User) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            if user == request.user:
                message = "Your own take a code to remove: use One-time codes in the account menu."
                raise ForbiddenError("own_codes", message)
            second_factor_remove(actor=actor_of(request), user=user)
            return f"The one-time codes of {user.username} were removed."

        intro = (
            f"This signs {user.username} out everywhere and revokes their tokens. Their password "
            "alone then lets them in to set up new codes, so make sure that it is they who asked."
        )
        return self.form_page(request, user, submit, intro=intro)
