"""The API's error shape, for requests that are turned away outside any API view."""

from django.http import JsonResponse

from kernel.errors import KavachError, UnavailableError


class TooLargeError(KavachError):
    status = 413


def refusal(error: KavachError) -> JsonResponse:
    body = {"type": error.type, "code": error.code, "message": error.message, "param": error.param}
    response = JsonResponse(body, status=error.status)
    if isinstance(error, UnavailableError):
        response["Retry-After"] = error.retry_after
    return response
