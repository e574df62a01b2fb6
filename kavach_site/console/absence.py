"""Naming a delegate: an approver does it for themselves, or an owner for them."""

from typing import Any, cast

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.utils.formats import date_format

from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.pages import form_page, posted
from kavach_site.console.common.roles import actor_of, require
from kernel.access import Role
from kernel.errors import InvalidError
from kernel.models import Delegation
from kernel.orders.answers import approvers_in
from kernel.services.delegates import absence_revision, user_away, user_back


class AbsenceForm(EditForm):
    delegate = forms.ModelChoiceField(
        approvers_in(Role.APPROVER).order_by("username"),
        to_field_name="username",
        required=False,
        empty_label="Nobody",
    )
    until = forms.DateField(
        label="Last day away", required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )


def own_absence(request: HttpRequest) -> HttpResponseBase:
    require(request, Role.APPROVER)
    return absence_page(request, cast(User, request.user), back=request.path)


def absence_page(request: HttpRequest, user: User, *, back: str) -> HttpResponseBase:
    def submit(data: dict[str, Any]) -> str:
        if data["delegate"] is None:
            user_back(actor=actor_of(request), user=user, revision=data["revision"])
            return f"Nobody answers for {user}."
        if data["until"] is None:
            raise InvalidError("date_required", "Give the last day away.", "until")
        user_away(actor=actor_of(request), user=user, **data)
        return f"{data['delegate']} answers for {user} until {date_format(data['until'])}."

    absence = Delegation.current().filter(user=user).first()
    initial = {"delegate": str(absence.delegate), "until": absence.last_day} if absence else {}
    return form_page(
        request,
        submit,
        AbsenceForm(posted(request), revision=absence_revision(user), initial=initial),
        back=back,
        title="Delegate while away",
        intro=f"The delegate can answer the orders that {user} could. Each answer records both "
        "names, and neither counts twice on one order.",
        button="Save",
    )
