"""The ways in which a call to a rail's service fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from kernel.errors import UnavailableError


class GatewayError(Exception):
    """Its text is one sentence for an operator."""


class RejectedError(GatewayError):
    """The service read this request and did nothing. It says nothing of an earlier attempt."""


class UnclearError(GatewayError):
    """The request may or may not have taken effect, so the service must be asked again."""


class OutageError(UnclearError):
    """No proper answer came, and probably none would come about another order either."""


@contextmanager
def failing_as_unavailable() -> Iterator[None]:
    """For a call that a person waits for."""
    try:
        yield
    except GatewayError as failure:
        raise UnavailableError("rail_unavailable", str(failure)) from failure
