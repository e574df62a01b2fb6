"""The emergency stop, for one agent, seller or wallet or for everything."""

from typing import Literal

from django.db import transaction

from kernel.access import SHELL, Actor, Role, require_role
from kernel.audit import chains
from kernel.models import Agent, Event, Installation, SellerAccount, Wallet
from kernel.orders.waiting import orders_reconsider
from kernel.services.changes import covered
from kernel.services.revisions import require_revision, revision_after
from kernel.services.sellers import seller_lock
from kernel.store import locks
from kernel.text import check_text

Scope = Literal["all", "agent", "seller", "wallet"]


@covered()
def freeze_set(
    *,
    actor: Actor,
    scope: Scope,
    target_id: str = "",
    frozen: bool,
    reason: str,
    revision: str | None = None,
) -> None:
    """Once a freeze returns, no order that it covers can be paid, and those waiting are refused."""
    require_role(actor, Role.OPERATOR)
    reason = check_text(reason, param="reason")
    with transaction.atomic():
        target = _lock(scope, target_id)
        require_revision(revision, freeze_revision(scope, target_id))
        if target.frozen != frozen:
            target.frozen = frozen
            target.save(update_fields=["frozen"])
            subject: chains.Subject = "installation" if scope == "all" else scope
            _record(subject, target.pk, actor, frozen=frozen, reason=reason)
    if frozen:
        orders_reconsider(actor=actor, **({} if scope == "all" else {f"{scope}_id": target_id}))


def freeze_revision(scope: Scope, target_id: str) -> str:
    """Which freeze is in force, so that lifting one does not lift a later one."""
    if scope == "all":
        return revision_after("installation:1", "installation.frozen")
    return revision_after(f"{scope}:{target_id}", f"{scope}.frozen")


@transaction.atomic
def freeze_restored() -> None:
    """Freeze everything in a database just loaded, which may be an older release's.

    So it reads no column that the first release lacked.
    """
    if Installation.objects.filter(frozen=False).update(frozen=True):
        _record("installation", 1, SHELL, frozen=True, reason="Restored from a backup")


def _record(
    subject: chains.Subject, subject_id: object, actor: Actor, *, frozen: bool, reason: str
) -> None:
    freezes = Event.objects.filter(chain=f"{subject}:{subject_id}", action=f"{subject}.frozen")
    frozen_by = freezes.order_by("seq").values_list("actor", flat=True)
    chains.record(
        subject,
        subject_id,
        f"{subject}.{'frozen' if frozen else 'unfrozen'}",
        actor,
        reason=reason,
        before={"frozen": not frozen},
        after={"frozen": frozen},
        **({} if frozen else {"frozen_by": frozen_by.last()}),
    )


def _lock(scope: Scope, target_id: str) -> Installation | Agent | SellerAccount | Wallet:
    if scope == "wallet":
        return locks.lock(Wallet, target_id, param="wallet")
    locks.lock_all_wallets()
    if scope == "agent":
        return locks.lock(Agent, target_id, param="agent")
    return seller_lock(target_id) if scope == "seller" else locks.lock(Installation, 1)
