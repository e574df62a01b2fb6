import logging
import secrets
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from kavach_site.api.errors import error_response
from kavach_site.operations.latency import latency_observe
from kavach_site.serving.waiting import will_wait
from kernel.services.installation import database_error
from kernel.tracing import request_id

logger = logging.getLogger(__name__)

_ROUTINE = ("/static/", "/health", "/metrics")


class RequestMiddleware:
    """Gives each request an id, a line in the log and a place in the latency histogram."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        # Never the caller's own: the id is written into the audit log.
        token = request_id.set(f"req_{secrets.token_hex(8)}")
        started = time.perf_counter()
        try:
            response = self.get_response(request)
            response["X-Request-ID"] = request_id.get()
            if not will_wait():
                _record(request, response.status_code, time.perf_counter() - started)
            return response
        finally:
            request_id.reset(token)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, InterfaceError | OperationalError):
            return None
        logger.error("The database failed: %s", error)
        return error_response(database_error(error))


def _record(request: HttpRequest, status: int, seconds: float) -> None:
    routine = status < 400 and request.path.startswith(_ROUTINE)
    line = {
        "method": request.method,
        "path": request.path[:200],
        "status": status,
        "ms": round(seconds * 1000),
    }
    level = logging.DEBUG if routine else logging.INFO
    logger.log(level, "%(method)s %(path)s %(status)d %(ms)d ms", line, extra=line)
    # Only the API's own routes, so labels are few; a long poll is slow on purpose.
    match = request.resolver_match
    if match and match.route.startswith("v1/") and status != 405 and "wait" not in request.GET:
        latency_observe(method=request.method or "", route=f"/{match.route}", seconds=seconds)
