"""What anyone may fetch to check this installation's records. None of it names an order."""

import re
from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from kavach_site.api.errors import error_response
from kernel.errors import InvalidError, KavachError
from kernel.services.audit import checkpoint_current, consistency_proof
from kernel.services.keys import key_set

View = Callable[[HttpRequest], HttpResponse]


def _public(view: View) -> View:
    @csrf_exempt
    @require_safe
    @cache_control(no_cache=True)
    @wraps(view)
    def answer(request: HttpRequest) -> HttpResponse:
        try:
            return view(request)
        except KavachError as error:
            return error_response(error)

    return answer


@_public
def jwks(request: HttpRequest) -> HttpResponse:
    return JsonResponse(key_set())


@_public
def checkpoint(request: HttpRequest) -> HttpResponse:
    return HttpResponse(checkpoint_current().note, content_type="text/plain; charset=utf-8")


@_public
def consistency(request: HttpRequest) -> HttpResponse:
    since = request.GET.get("since", "")
    if not re.fullmatch("[0-9]{1,18}", since):
        message = "Give the size of your checkpoint, its second line, as ?since=SIZE."
        raise InvalidError("invalid_size", message, "since")
    latest, proof = consistency_proof(since=int(since))
    return JsonResponse({"checkpoint": latest.note, "proof": [each.hex() for each in proof]})


urlpatterns = [
    path(".well-known/jwks.json", jwks, name="jwks"),
    path("v1/audit/checkpoint", checkpoint, name="audit-checkpoint"),
    path("v1/audit/consistency", consistency, name="audit-consistency"),
]
