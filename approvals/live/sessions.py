"""Whether the sign-in and the role that opened a socket still hold."""

from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.sessions.models import Session

from approvals.viewers import Viewer, viewers_read
from kernel import clock


@dataclass(frozen=True)
class SignIn:
    session_key: str
    user_id: int
    # A new password ends every session, though their rows stay.
    password_hash: str


def signed_in(sign_ins: Collection[SignIn]) -> dict[SignIn, Viewer]:
    """Those still signed in, with today's groups. More of them take no more queries."""
    sessions = Session.objects.filter(
        pk__in={each.session_key for each in sign_ins}, expire_date__gt=clock.now()
    )
    alive = set(sessions.values_list("pk", flat=True))
    viewers = viewers_read({each.user_id for each in sign_ins})
    return {
        each: viewers[each.user_id, each.password_hash]
        for each in sign_ins
        if each.session_key in alive and (each.user_id, each.password_hash) in viewers
    }
