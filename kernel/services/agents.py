from django.db import transaction

from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.errors import UnauthenticatedError
from kernel.models import Agent
from kernel.orders.waiting import orders_reconsider
from kernel.services.changes import covered
from kernel.services.common import check_public_key, create_unique, new_secret, secret_hash
from kernel.services.revisions import require_revision, revision_after, revision_of
from kernel.store import locks
from kernel.text import check_id

# Written out, since every request asks it and compiling the query costs more than running it.
_BY_KEY = """
    SELECT id, key_hash, public_key, sandbox, frozen, created_at FROM kernel_agent
    WHERE key_hash = %s"""


def agent_authenticate(api_key: str) -> Agent:
    for agent in Agent.objects.raw(_BY_KEY, [secret_hash(api_key)]):
        return agent
    raise UnauthenticatedError(
        "invalid_api_key", "Send a current agent key in the header Authorization: Bearer API_KEY."
    )


@covered(secret=lambda added, _: added[1])
@transaction.atomic
def agent_add(
    *, actor: Actor, agent_id: str, public_key: str | None = None, sandbox: bool = False
) -> tuple[Agent, str]:
    """The agent and its API key, which cannot be read again."""
    require_role(actor, Role.OWNER, sandbox=sandbox)
    api_key, key_hash = new_secret("kva")
    agent = Agent(
        id=check_id(agent_id),
        key_hash=key_hash,
        public_key="" if public_key is None else check_public_key(public_key),
        sandbox=sandbox,
    )
    create_unique(agent, name=agent_id)
    chains.record("agent", agent.id, "agent.added", actor, sandbox=sandbox, after=_keys(agent))
    return agent, api_key


@covered(secret=lambda api_key, _: api_key)
def agent_rotate_key(*, actor: Actor, agent_id: str, revision: str | None = None) -> str:
    """A new API key. The old one stops working at once."""
    api_key, key_hash = new_secret("kva")
    _change(actor, agent_id, "agent.key_rotated", revision, key_hash=key_hash)
    return api_key


def agent_revoke_key(*, actor: Actor, agent_id: str) -> None:
    """Shut the agent out until its key is rotated."""
    _change(actor, agent_id, "agent.key_revoked", None, key_hash=None)


@covered()
def agent_set_public_key(
    *, actor: Actor, agent_id: str, public_key: str | None, revision: str | None = None
) -> None:
    """Its waiting orders were signed under the old arrangement, so GR-4 will refuse them."""
    checked = "" if public_key is None else check_public_key(public_key)
    with transaction.atomic():
        locks.lock_all_wallets()
        _change(actor, agent_id, "agent.public_key_set", revision, public_key=checked)
    orders_reconsider(actor=actor, agent_id=agent_id)


def agent_revision(agent: Agent) -> str:
    return revision_of([_keys(agent), revision_after(f"agent:{agent.id}", "agent.key_rotated")])


@transaction.atomic
def _change(
    actor: Actor, agent_id: str, action: str, revision: str | None, **values: str | None
) -> None:
    agent = locks.lock(Agent, agent_id, param="agent")
    require_role(actor, Role.OWNER, sandbox=agent.sandbox)
    require_revision(revision, agent_revision(agent))
    before = _keys(agent)
    for name, value in values.items():
        setattr(agent, name, value)
    agent.save(update_fields=list(values))
    chains.record("agent", agent.id, action, actor, before=before, after=_keys(agent))


def _keys(agent: Agent) -> dict[str, str | None]:
    """Enough to tell one key from the next, and nothing that helps to use one."""
    return {
        "api_key_fingerprint": agent.key_hash and agent.key_hash[:8],
        "public_key": agent.public_key or None,
    }
