"""Two owners, with two-person control on."""

import pytest

from kernel.services.changes import ChangePendingError, change_confirm
from kernel.services.controls import control_set
from tests.support import cast


def second_owner():
    return cast.person("second", "owner")


def switch_on(name="two_person"):
    second_owner()
    control_set(actor=cast.owner(), name=name, on=True)


def asked(service, actor=None, **arguments):
    with pytest.raises(ChangePendingError) as pending:
        service(actor=actor or cast.owner(), **arguments)
    return pending.value.change


def confirm(change, by=None):
    return change_confirm(actor=by or second_owner(), change_id=change.id, digest=change.digest)
