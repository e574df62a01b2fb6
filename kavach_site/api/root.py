"""The JSON API under /v1/, assembled from each app's routers."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation

from kavach_site.api.errors import error_response, install_error_handlers
from kavach_site.api.requests import AgentKey, StrictJsonParser
from kavach_site.openapi import DESCRIPTION, document_complete
from kernel.errors import KavachError, NotFoundError

ROUTERS = (
    "kavach_site.api.mandates.router",
    "kavach_site.api.budget_requests.router",
    "kavach_site.api.errands.router",
    "kavach_site.api.offers.router",
    "kavach_site.api.claims.router",
    "kavach_site.api.orders.router",
    "kavach_site.api.cards.router",
    "kavach_site.api.approvals.router",
    "kavach_site.api.ledger.router",
    "kavach_site.api.payouts.router",
    "kavach_site.api.runs.router",
    "kavach_site.api.sandbox.router",
    "kavach_site.api.checkout.router",
    "kavach_site.api.authorize.router",
    "kavach_site.api.floor.router",
)


class DocumentedApi(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__  # generated clients name their methods after it

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        document = super().get_openapi_schema(**options)
        document_complete(document)
        return document


api = DocumentedApi(
    title="Kavach",
    version="1",
    description=DESCRIPTION,
    auth=AgentKey(),
    parser=StrictJsonParser(),
    urls_namespace="api",
)
install_error_handlers(api)
for router in ROUTERS:
    api.add_router("", router)


class WrongMethodError(KavachError):
    status = 405


def urls() -> tuple[list[Any], str, str]:
    """The API's routes, with a wrong path or method answered in the API's own error shape."""
    patterns, app_name, namespace = api.urls
    for pattern in patterns:
        if isinstance(pattern, URLPattern):
            pattern.callback = _naming_wrong_methods(pattern.callback)
    return [*patterns, re_path("", _no_such_route)], app_name, namespace


def _naming_wrong_methods(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def wrapped(request: HttpRequest, **path: str) -> HttpResponse:
        response = view(request, **path)
        if response.status_code != WrongMethodError.status:
            return response
        allowed = response["Allow"]
        response = error_response(WrongMethodError("wrong_method", f"Use {allowed} here."))
        response["Allow"] = allowed
        return response

    return wrapped


@csrf_exempt
def _no_such_route(request: HttpRequest) -> HttpResponse:
    return error_response(NotFoundError("unknown_route", "There is no such route; see /v1/docs."))
