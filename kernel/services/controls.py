"""The controls that a company switches on for the whole installation."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.errors import ConflictError
from kernel.models import Control, Installation
from kernel.services.changes import covered
from kernel.services.revisions import require_revision, revision_of
from kernel.store import locks


def owners() -> QuerySet[User]:
    return User.objects.filter(is_active=True, groups__name=Role.OWNER)


def controls_state() -> dict[str, bool]:
    on = set(Control.objects.values_list("name", flat=True))
    return {name: name in on for name in Control.Name.values}


def controls_revision() -> str:
    return revision_of(controls_state())


@covered()
@transaction.atomic
def control_set(*, actor: Actor, name: str, on: bool, revision: str | None = None) -> None:
    require_role(actor, Role.OWNER)
    control = Control.Name(name)
    locks.lock_all_wallets()
    locks.lock(Installation, 1)
    require_revision(revision, controls_revision())
    if Control.is_on(control) == on:
        return
    if on and control == Control.Name.TWO_PERSON and owners().count() < 2:
        message = "Two-person control needs two active owners; add another first."
        raise ConflictError("too_few_owners", message)
    named = {"control": control.replace("_", "-")}
    chains.record(
        "installation",
        1,
        "control.switched_on" if on else "control.switched_off",
        actor,
        before=named | {"on": not on},
        after=named | {"on": on},
    )
    if on:
        Control.objects.create(name=control)
    else:
        Control.objects.filter(pk=control).delete()
