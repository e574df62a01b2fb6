"""An approver who is away names another to answer in their place."""

from datetime import date, timedelta

from django.contrib.auth.models import User
from django.db import transaction

from kernel import clock
from kernel.access import Actor, Role, groups_of, require_role
from kernel.audit import chains
from kernel.calendar import Days, today
from kernel.errors import InvalidError
from kernel.models import Delegation
from kernel.services.changes import covered
from kernel.services.revisions import require_revision, revision_of
from kernel.store import locks

LONGEST_ABSENCE = timedelta(days=366)


@covered()
@transaction.atomic
def user_away(
    *, actor: Actor, user: User, until: date, delegate: User, revision: str | None = None
) -> Delegation:
    """`until` is the last day away, by the company's calendar. It replaces any earlier absence."""
    before = _lock(actor, user, revision)
    if not today() <= until <= today() + LONGEST_ABSENCE:
        raise InvalidError(
            "invalid_date", "The last day must be within a year from today.", "until"
        )
    if delegate == user:
        raise InvalidError("own_delegate", "A delegate must be someone else.", "delegate")
    for param, person in (("user", user), ("delegate", delegate)):
        if Role.APPROVER not in groups_of(person):
            raise InvalidError("not_an_approver", f"{person} is not an approver.", param)
    absence = Delegation(user=user, delegate=delegate, until=Days.between(until, until).end)
    absence.save()
    if (after := absence_record(absence)) != before:
        chains.record("user", user.pk, "user.away", actor, before=before, after=after)
    return absence


@transaction.atomic
def user_back(*, actor: Actor, user: User, revision: str | None = None) -> None:
    """Answers that the delegate has given stand."""
    before = _lock(actor, user, revision)
    if Delegation.objects.filter(user=user).delete()[0]:
        after = absence_record(None)
        chains.record("user", user.pk, "user.back", actor, before=before, after=after)


def absence_record(absence: Delegation | None) -> dict[str, str | None]:
    if absence is None:
        return {"delegate": None, "until": None}
    until = clock.rfc3339(clock.to_micros(absence.until))
    return {"delegate": absence.delegate.get_username(), "until": until}


def absence_revision(user: User) -> str:
    return revision_of(absence_record(Delegation.objects.filter(user=user).first()))


def _lock(actor: Actor, user: User, revision: str | None) -> dict[str, str | None]:
    require_role(actor, Role.APPROVER if actor.user == user else Role.OWNER)
    locks.lock_all_wallets()  # so that no answer in flight rests on an absence that has ended
    locks.lock(User, user.pk)
    require_revision(revision, absence_revision(user))
    return absence_record(Delegation.objects.filter(user=user).first())
