from django.db import transaction

from kernel.access import Actor
from kernel.audit import chains
from kernel.models import Installation
from kernel.store import locks


@transaction.atomic
def journal_note(*, actor: Actor, action: str, **data: object) -> None:
    """Log an act outside the kernel, such as adding a webhook, in the installation's chain."""
    locks.lock(Installation, 1)
    chains.record("installation", 1, action, actor, **data)
