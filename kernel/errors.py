"""Requests that Kavach turns down. Every door reports them; none changes anything.

An order that the rules refuse is not among them: that is a recorded order and a return value.
"""

# SQLite lets any column hold any value, so reading a row that was tampered with can raise these.
UNREADABLE = (AttributeError, OverflowError, TypeError, ValueError)


class KavachError(Exception):
    """`message` is one sentence that a person or a model can act on; `param` names the input."""

    status = 400
    type = "invalid_request"

    def __init__(self, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.param = param


class UnauthenticatedError(KavachError):
    status = 401
    type = "authentication"


class ForbiddenError(KavachError):
    status = 403
    type = "forbidden"


class NotFoundError(KavachError):
    status = 404
    type = "not_found"


class ConflictError(KavachError):
    status = 409
    type = "conflict"


class InvalidError(KavachError):
    status = 422


class UnavailableError(KavachError):
    """Nothing happened, and the same request may work after `retry_after` seconds."""

    status = 503
    type = "unavailable"
    retry_after = 1
