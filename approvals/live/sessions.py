"""Whether the sign-in and the role that opened a socket still hold."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.contrib.sessions.models import Session

from approvals.board import Viewer
from kernel import clock


@dataclass(frozen=True)
class SignIn:
    session_key: str
    user_id: int
    # A new password ends every session, though their rows stay.
    password_hash: str


def signed_in(sign_ins: Collection[SignIn]) -> dict[SignIn, Viewer]:
    """Those still signed in, with today's groups. It takes two queries however many there are."""
    sessions = Session.objects.filter(
        pk__in={each.session_key for each in sign_ins}, expire_date__gt=clock.now()
    )
    alive = set(sessions.values_list("pk", flat=True))
    users = User.objects.filter(pk__in={each.user_id for each in sign_ins}, is_active=True)
    names, groups = {}, defaultdict(set)
    for id, password, name, group in users.values_list(
        "id", "password", "username", "groups__name"
    ):
        names[id, password] = name
        groups[id].add(group)
    return {
        each: Viewer(names[each.user_id, each.password_hash], frozenset(groups[each.user_id]))
        for each in sign_ins
        if each.session_key in alive and (each.user_id, each.password_hash) in names
    }
