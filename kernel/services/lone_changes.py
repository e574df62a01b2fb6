"""With two-person control off, what one person changed is kept for the other owners to see."""

from django.db import transaction
from django.db.models import QuerySet

from kernel import clock
from kernel.access import Actor, Role, require_person
from kernel.audit import chains
from kernel.errors import ForbiddenError
from kernel.formats.events import canonical
from kernel.models import ChangeRequest, Effect
from kernel.services.changes import LIFETIME
from kernel.services.controls import owners
from kernel.store import locks
from kernel.text import new_id


def lone_change_keep(effect: Effect, actor: Actor, **_: object) -> None:
    if actor.user is None or not owners().exclude(pk=actor.user.pk).exists():
        return
    now = clock.now()
    ChangeRequest.objects.create(
        id=new_id("chg"),
        state=ChangeRequest.State.ALONE,
        asked_by=actor.name,
        author=actor.user,
        effects_json=canonical([effect]),
        created_at=now,
        expires_at=now + LIFETIME,
        closed_at=now,
    )


def lone_changes_unseen() -> QuerySet[ChangeRequest]:
    recent = ChangeRequest.objects.filter(expires_at__gt=clock.now())
    return recent.filter(state=ChangeRequest.State.ALONE, answered_by="")


@transaction.atomic
def lone_change_see(*, actor: Actor, change_id: str) -> None:
    user = require_person(actor, Role.OWNER)
    change = locks.lock(ChangeRequest, change_id)
    if change.author == user:
        raise ForbiddenError("own_change", "You made this change, so another owner must see it.")
    if lone_changes_unseen().filter(pk=change.pk).update(answered_by=actor.name):
        chains.record("change", change.id, "change.seen", actor, effects=change.effects)
