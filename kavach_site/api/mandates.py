from django.http import HttpResponse
from ninja import Router

from kavach_site.api.errors import respond, with_errors
from kavach_site.api.paging import Page, newest_first
from kavach_site.api.requests import AgentRequest
from kernel import lookup
from kernel.describe import MandateView, mandate_view

router = Router(tags=["Mandates"])


@router.get("/mandates", response=with_errors({200: Page[MandateView]}))
def list_mandates(request: AgentRequest, cursor: str | None = None) -> HttpResponse:
    """What this agent may spend, newest first."""
    return respond(newest_first(request.auth.mandates.all(), mandate_view, cursor))


@router.get("/mandates/{mandate_id}", response=with_errors({200: MandateView}, 404))
def get_mandate(request: AgentRequest, mandate_id: str) -> HttpResponse:
    return respond(mandate_view(lookup.get(request.auth.mandates.all(), mandate_id)))
