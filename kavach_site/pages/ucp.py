"""Kavach's UCP profiles, from which a shop takes the key that checks its requests."""

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from agents.shops import ucp_identity
from agents.suppliers.ucp.identity import VERSIONS


@require_safe
@cache_control(public=True, max_age=3_600)
def profile(request: HttpRequest, version: str) -> HttpResponse:
    if version not in VERSIONS:
        raise Http404
    return JsonResponse(ucp_identity().profile(version))
