"""Refusing a change that was made against something which has changed since.

A revision is opaque text. Each service that edits has a function which gives its subject's, such
as `seller_revision`, and an optional `revision` argument, which it checks under its lock.
"""

from kernel.errors import ConflictError
from kernel.formats.events import canonical
from kernel.formats.jws import digest
from kernel.models import Event


class StaleError(ConflictError):
    def __init__(self) -> None:
        super().__init__("stale_revision", "It has changed since you read it; look at it again.")


def require_revision(given: str | None, current: str) -> None:
    if given is not None and given != current:
        raise StaleError


def revision_of(values: object) -> str:
    """For an edit. Give it the values that the audit log gets, so that a new field is covered."""
    return digest(canonical(values))


def revision_after(chain: str, *actions: str) -> str:
    """For an act that must not be repeated even once it is undone, such as issuing a key."""
    return str(Event.objects.filter(chain=chain, action__in=actions).count())
