from collections.abc import Iterator

from django.contrib.auth.models import Group
from django.db import transaction

from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.formats.events import canonical
from kernel.models import PolicyRevision, Wallet
from kernel.money import format_amount
from kernel.orders.answers import approvers_in
from kernel.orders.waiting import orders_reconsider
from kernel.rules.policy import Policy
from kernel.services.changes import covered
from kernel.services.revisions import require_revision
from kernel.store import locks
from kernel.text import did_you_mean


@covered()
def policy_set(
    *, actor: Actor, wallet_id: str, policy: Policy, revision: str | None = None
) -> Wallet:
    """Make this the wallet's policy, for waiting orders too. The same policy again is no change."""
    with transaction.atomic():
        wallet = locks.lock(Wallet, wallet_id, param="wallet")
        require_role(actor, Role.OWNER, sandbox=wallet.sandbox)
        require_revision(revision, str(wallet.policy_revision))
        before = wallet.current_policy()
        if policy == before:
            return wallet
        wallet.policy_revision += 1
        wallet.save(update_fields=["policy_revision"])
        revision_add(actor, wallet, before=before, after=policy)
    orders_reconsider(actor=actor, wallet_id=wallet.id)
    return wallet


def policy_warnings(policy: Policy, currency: str = "") -> Iterator[str]:
    """Not errors, since the people may be added later and a low daily limit may be meant."""
    if (daily := policy.review.unreviewed_per_day) < policy.review.threshold:
        limit = format_amount(daily, currency) if currency else f"{daily} minor units"
        yield (
            f"Every order above {limit} still goes to a person, since that is the limit on "
            "unreviewed spend per day. Raise it too, for the first tier's amount to take effect."
        )
    for tier in policy.review.tiers:
        if (members := approvers_in(tier.group).count()) < tier.approvers:
            yield (
                f"A tier needs {tier.approvers} from the group {tier.group!r}, which has "
                f"{members} who may approve. Its orders will expire until you add more."
                f"{did_you_mean(tier.group, groups_in_use())}"
            )


def groups_in_use() -> list[str]:
    groups = Group.objects.filter(user__is_active=True).distinct()
    return list(groups.values_list("name", flat=True))


def revision_add(actor: Actor, wallet: Wallet, *, before: Policy | None, after: Policy) -> None:
    revision = wallet.policy_revision
    PolicyRevision.objects.create(
        wallet=wallet, revision=revision, document=canonical(after), set_by=actor.name
    )
    chains.record(
        "policy", wallet.id, "policy.set", actor, revision=revision, before=before, after=after
    )
