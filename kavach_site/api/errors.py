"""The one shape of every error: `{type, code, message, param}`."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja import errors as ninja_errors
from pydantic import BaseModel, Field, ValidationError

from kernel.errors import (
    ForbiddenError,
    InvalidError,
    KavachError,
    UnauthenticatedError,
)
from kernel.services.installation import database_error
from kernel.terms import Record
from kernel.text import make_storable

logger = logging.getLogger(__name__)


class ErrorView(Record):
    type: str
    code: str
    message: str = Field(description="One sentence that says what to do.")
    param: str | None = Field(description="The input at fault, where there is one.")


def with_errors(responses: dict[int, Any], *statuses: int) -> dict[int, Any]:
    """A route's `response=`: its own replies, the errors of any route, and `statuses`."""
    return {**dict.fromkeys((400, 401, 413, 422, 429, 503, *statuses), ErrorView), **responses}


def respond(
    view: BaseModel, status: int = 200, headers: dict[str, str] | None = None
) -> HttpResponse:
    """Serialise a view that is already valid, which Ninja would otherwise check a second time."""
    return HttpResponse(
        view.model_dump_json(), status=status, content_type="application/json", headers=headers
    )


def error_response(error: KavachError) -> HttpResponse:
    headers = {}
    if retry_after := getattr(error, "retry_after", None):
        headers["Retry-After"] = str(retry_after)
    if error.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    view = ErrorView(
        type=error.type, code=error.code, message=make_storable(error.message), param=error.param
    )
    return respond(view, error.status, headers)


def install_error_handlers(api: NinjaAPI) -> None:
    def handle(request: HttpRequest, error: Any) -> HttpResponse:
        return error_response(as_kavach_error(error))

    kinds = (KavachError, ninja_errors.HttpError, ninja_errors.ValidationError)
    for kind in (*kinds, OperationalError, InterfaceError):
        api.add_exception_handler(kind, handle)


def as_kavach_error(error: Exception) -> KavachError:
    match error:
        case KavachError():
            return error
        case ninja_errors.ValidationError():
            fault = error.errors[0]
            # It starts with the source and, for a body, the name of the view's argument.
            return _invalid(fault, fault["loc"][2 if fault["loc"][0] == "body" else 1 :])
        case ValidationError():
            first = error.errors()[0]
            return _invalid(first, first["loc"])
        case ninja_errors.AuthenticationError():
            message = "Send a key in the header Authorization: Bearer API_KEY."
            return UnauthenticatedError("missing_credentials", message)
        case ninja_errors.HttpError(__cause__=KavachError() as from_parser):
            return from_parser
        case ninja_errors.HttpError(status_code=403):
            return ForbiddenError("forbidden", f"{error}.")
        case ninja_errors.HttpError():
            return KavachError("invalid_json", f"The body is not valid JSON: {error.__cause__}.")
    logger.warning("The database could not be used: %s", error)
    return database_error(error)


def _invalid(fault: Mapping[str, Any], path: Sequence[object]) -> KavachError:
    param = ".".join(map(str, path))[:200] or None
    if fault["type"] == "extra_forbidden":
        return InvalidError("unknown_field", f"{param} is not a field here; leave it out.", param)
    if fault["type"] == "missing":
        return InvalidError("missing_field", f"{param or 'A JSON body'} is required.", param)
    why = fault["msg"].removeprefix("Value error, ") if param else "it must be a JSON object"
    return InvalidError("invalid_field", f"{param or 'The body'}: {why.rstrip('.')}.", param)
