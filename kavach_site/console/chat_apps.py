"""A person's own chat apps: consenting to one, and disconnecting it."""

from typing import Any, cast

from csp.decorators import csp_replace
from django import forms
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse

from kavach_site.console.common.fields import RealmChoice
from kavach_site.console.common.pages import done, form_page, posted, show
from kavach_site.console.common.roles import actor_of
from kavach_site.oauth.discovery import resource
from kernel.models import Agent
from kernel.services.connections import LIFETIME, connection_end, connections_of
from kernel.services.mandates import mandates_in_force


class ConsentForm(forms.Form):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request))
        agents = _agents(request)
        self.fields["agent"] = choice = RealmChoice(agents)
        choice.initial = agents[0] if len(agents) == 1 else None


@csp_replace({"form-action": None})  # browsers apply it to the redirect back to the app
def connect(request: HttpRequest) -> HttpResponseBase:
    """OAuth's authorization endpoint. A fault is shown here: anyone can register a redirect."""
    from authlib.oauth2 import OAuth2Error

    from kavach_site.oauth.clients import host_of
    from kavach_site.oauth.server import Consent, server

    try:
        grant = server.get_consent_grant(request, end_user=request.user)
    except OAuth2Error as error:
        page = show(request, "console/not_connected.html", why=error.description or error.error)
        page.status_code = 400
        return page
    if "deny" in request.POST:
        return server.create_authorization_response(request, grant_user=None, grant=grant)

    def submit(data: dict[str, Any]) -> HttpResponseBase:
        consent = Consent(actor_of(request), data["agent"].id)
        return server.create_authorization_response(request, grant_user=consent, grant=grant)

    agents = _agents(request)
    mandates = mandates_in_force().filter(agent__in=agents)
    return form_page(
        request,
        submit,
        ConsentForm(request),
        back=reverse("admin:apps"),
        template="console/connect.html",
        title="Connect an app",
        app=grant.client.name,
        host=host_of(grant.redirect_uri or ""),
        agents=agents,
        mandates=mandates.order_by("agent", "id"),
        days=LIFETIME.days,
    )


def apps(request: HttpRequest) -> HttpResponseBase:
    theirs = list(connections_of(cast(User, request.user)))
    if request.method == "POST":
        for connection in theirs:
            if connection.id == request.POST.get("disconnect"):
                reason = "Its person disconnected it."
                connection_end(actor=actor_of(request), connection=connection, reason=reason)
        return done(request, "That app is no longer connected.", request.path)
    context = {"connections": theirs, "agents": _agents(request), "address": resource()}
    return show(request, "console/chat_apps.html", title="Chat apps", **context)


def _agents(request: HttpRequest) -> QuerySet[Agent]:
    return Agent.objects.filter(assignments__user=request.user.pk)
