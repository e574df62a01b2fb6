"""The API's error shape, for requests that are turned away outside any API view."""

from django.http import JsonResponse

from kernel.errors import KavachError, UnavailableError


class TooLargeError(KavachError):
    status = 413


class TooManyWaitsError(KavachError):
    status = 429
    type = "rate_limit"
    retry_after = 1


def refusal(error: KavachError) -> JsonResponse:
    body = {"type": error.type, "code": error.code, "message": error.message, "param": error.param}
    response = JsonResponse(body, status=error.status)
    if isinstance(error, UnavailableError | TooManyWaitsError):
        response["Retry-After"] = error.retry_after
    return response
