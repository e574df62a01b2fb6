import logging

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from kavach_site.api.errors import error_response
from kavach_site.operations.health import health_measure
from kavach_site.operations.metrics import KavachCollector
from kernel.errors import NotFoundError, UnauthenticatedError

logger = logging.getLogger(__name__)


@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Open to anyone, so it says what is wrong and leaves the details to the log."""
    rail = settings.KAVACH_PAYMENT_RAIL
    try:
        measured = health_measure()
    except (DatabaseError, InterfaceError) as error:
        logger.error("The database failed: %s", error)
        problems = ["The database is unavailable."]
        return _unhealthy({"status": "down", "rail": rail, "problems": problems})
    body = {
        "status": "stalled" if measured.problems else "ok",
        "rail": rail,
        "problems": measured.problems,
        "last": measured.last,
        "oldest_pending_seconds": {
            name: round(seconds) for name, seconds in measured.pending_seconds.items()
        },
    }
    return _unhealthy(body) if measured.problems else JsonResponse(body)


def _unhealthy(body: object) -> HttpResponse:
    response = JsonResponse(body, status=503, headers={"Retry-After": "10"})
    response._has_been_logged = True  # type: ignore[attr-defined]  # it is an answer, not a fault
    return response


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.KAVACH_METRICS_TOKEN
    if not token:
        sentence = "Set KAVACH_METRICS_TOKEN to turn metrics on."
        return error_response(NotFoundError("metrics_off", sentence))
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        sentence = "Send KAVACH_METRICS_TOKEN as a bearer token."
        return error_response(UnauthenticatedError("invalid_token", sentence))
    return HttpResponse(generate_latest(KavachCollector()), content_type=CONTENT_TYPE_LATEST)
