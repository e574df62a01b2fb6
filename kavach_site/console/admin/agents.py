from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase

from kavach_site.console.admin import freezing
from kavach_site.console.common.base import list_page, record_page
from kavach_site.console.common.display import badge, column, list_url, time_column, url_of
from kavach_site.console.common.editing import NOT_REISSUED, EditForm
from kavach_site.console.common.fields import ID_HINT
from kavach_site.console.common.pages import posted
from kavach_site.console.common.roles import actor_of
from kavach_site.console.history.timeline import history
from kernel.access import Role
from kernel.models import Agent, Errand, Event, Mandate, Order
from kernel.services.agents import (
    agent_add,
    agent_revision,
    agent_revoke_key,
    agent_rotate_key,
    agent_set_public_key,
)
from kernel.services.connections import agent_assign, agent_unassign, assigned_people, connections


class PublicKeyForm(forms.Form):
    public_key = forms.CharField(
        required=False,
        empty_value=None,
        help_text="Optional: an Ed25519 key in base64url. With one, the agent must sign its own "
        "carts and payments. Without one, Kavach signs them on its behalf.",
    )


class SigningForm(EditForm, PublicKeyForm):
    pass


class AgentForm(PublicKeyForm):
    field_order = ["id"]

    id = forms.CharField(label="Name", max_length=64, help_text=ID_HINT)
    sandbox = forms.BooleanField(
        required=False, help_text="A sandbox agent can never spend from a live wallet."
    )


class PersonChoice(forms.Form):
    def __init__(self, request: HttpRequest, people: QuerySet[User]) -> None:
        super().__init__(posted(request))
        self.fields["user"] = forms.ModelChoiceField(
            people.order_by("username"), label="Person", empty_label="Choose one"
        )


def _apps(agent: Agent) -> str:
    current = connections().filter(assignment__agent=agent).order_by("id")
    return ", ".join(f"{each.app_host} for {each.assignment.user}" for each in current) or "-"


api_key = column("API key", lambda agent: "Issued" if agent.key_hash else badge("Revoked", "bad"))
signer = column("Signs", lambda agent: "For itself" if agent.public_key else "Through Kavach")
added = time_column("Added", "created_at")


@admin.register(Agent)
class AgentAdmin(freezing.FreezableAdmin):
    about = "An agent is a program with an API key. It can spend nothing without a mandate."
    scope = "agent"
    sandbox_field = "sandbox"
    ordering = ["sandbox", "id"]
    search_fields = ["id"]
    list_display = ["id", freezing.status, api_key, signer, added]
    fields = [
        *list_display,
        "public_key",
        column("Assigned to", lambda agent: ", ".join(assigned_people(agent)) or "-"),
        column("Chat apps", _apps),
    ]

    def record_context(self, request: HttpRequest, agent: Agent) -> dict[str, Any]:
        return {"timeline": history(f"agent:{agent.id}")}

    def related(self, agent: Agent) -> dict[str, str]:
        return {
            "Mandates": list_url(Mandate, agent=agent.id),
            "Errands": list_url(Errand, agent=agent.id),
            "Orders": list_url(Order, agent=agent.id),
            "Audit events": list_url(Event, chain=f"agent:{agent.id}"),
        }

    @list_page("Add agent", Role.OWNER, icon="add")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            agent, key = agent_add(
                actor=actor_of(request),
                agent_id=data["id"],
                public_key=data["public_key"],
                sandbox=data["sandbox"],
            )
            grant = list_url(Mandate, "add", agent=agent.id)
            return self._show_key(request, agent, key, "Grant it a mandate", grant)

        return self.form_page(request, None, submit, AgentForm(posted(request)))

    @record_page("Assign to a person", Role.OWNER, icon="person_add")
    def assign(self, request: HttpRequest, agent: Agent) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            agent_assign(actor=actor_of(request), agent_id=agent.id, **data)
            return f"{data['user']} can now connect chat apps to {agent.id}."

        others = User.objects.filter(is_active=True).exclude(assignments__agent=agent)
        intro = (
            "They can then connect chat apps to this agent, which spend under its mandates and "
            "see all its orders."
        )
        return self.form_page(request, agent, submit, PersonChoice(request, others), intro=intro)

    @record_page("Unassign", Role.OWNER, icon="person_remove", when=assigned_people)
    def unassign(self, request: HttpRequest, agent: Agent) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            agent_unassign(actor=actor_of(request), agent_id=agent.id, **data)
            return f"{data['user']} no longer has {agent.id}."

        form = PersonChoice(request, User.objects.filter(assignments__agent=agent))
        intro = "The apps that they connected to this agent stop working at once."
        return self.form_page(request, agent, submit, form, intro=intro)

    @record_page("Rotate API key", Role.OWNER, icon="key")
    def rotate(self, request: HttpRequest, agent: Agent) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            key = agent_rotate_key(actor=actor_of(request), agent_id=agent.id, **data)
            return self._show_key(request, agent, key, "Done", url_of(agent))

        intro = "You get a new key, and the old one stops working at once. Mandates stay."
        form = EditForm(posted(request), revision=agent_revision(agent))
        return self.form_page(request, agent, submit, form, intro=intro, if_stale=NOT_REISSUED)

    @record_page("Set public key", Role.OWNER, icon="signature")
    def sign(self, request: HttpRequest, agent: Agent) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            agent_set_public_key(actor=actor_of(request), agent_id=agent.id, **data)
            return "The public key was saved."

        form = SigningForm(
            posted(request),
            revision=agent_revision(agent),
            initial={"public_key": agent.public_key},
        )
        intro = "A change refuses the agent's waiting orders, which were signed the old way."
        return self.form_page(request, agent, submit, form, intro=intro)

    @record_page(
        "Revoke API key", Role.OWNER, icon="key_off", when=lambda agent: agent.key_hash, danger=True
    )
    def revoke(self, request: HttpRequest, agent: Agent) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            agent_revoke_key(actor=actor_of(request), agent_id=agent.id)
            return "The API key was revoked."

        intro = (
            "It and its chat apps are shut out until you rotate its key. Waiting orders can be "
            "approved; to stop those too, freeze it or revoke its mandates."
        )
        return self.form_page(request, agent, submit, intro=intro)

    def _show_key(
        self, request: HttpRequest, agent: Agent, key: str, button: str, url: str
    ) -> HttpResponseBase:
        context = {"title": "API key", "secret": key, "button": button, "back": url}
        return self.show(request, agent, "console/secret.html", **context)
