"""The page on which an owner switches the company's controls."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse

from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.pages import form_page, posted
from kavach_site.console.common.roles import actor_of, require
from kernel.access import Role
from kernel.errors import InvalidError
from kernel.models import Control
from kernel.services.controls import control_set, controls_revision, controls_state


class ControlsForm(EditForm):
    two_person = forms.BooleanField(
        label=Control.Name.TWO_PERSON.label,
        required=False,
        help_text="Whatever lets more money out, sends it elsewhere or gives someone access waits "
        "for a second owner, as does turning this off. Tightening and freezing never wait.",
    )
    own_wallets = forms.BooleanField(
        label=Control.Name.OWN_WALLETS.label,
        required=False,
        help_text="The inbox shows them only wallets whose policy asks one of their groups.",
    )


def controls_page(request: HttpRequest) -> HttpResponseBase:
    require(request, Role.OWNER)
    form = ControlsForm(posted(request), revision=controls_revision(), initial=controls_state())

    def submit(data: dict[str, Any]) -> str:
        changed = [name for name in Control.Name.values if name in form.changed_data]
        if len(changed) > 1:  # one might wait for a second owner, and the other not
            raise InvalidError("several_controls", "Switch one control at a time.")
        for name in changed:
            control_set(
                actor=actor_of(request), name=name, on=data[name], revision=data["revision"]
            )
        return "The controls were saved."

    back = reverse("admin:controls")
    return form_page(request, submit, form, back=back, title="Controls", button="Save")
