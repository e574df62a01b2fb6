"""Assigning agents to people, and the apps that those people connect. Only hashes are stored."""

from collections.abc import Iterable
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from kernel import clock
from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.errors import ConflictError, ForbiddenError, UnauthenticatedError
from kernel.models import Agent, Assignment, Connection
from kernel.services.changes import covered
from kernel.services.common import secret_hash
from kernel.store import locks
from kernel.text import new_id

CODE_LIFETIME = timedelta(minutes=5)
ACCESS_LIFETIME = timedelta(hours=1)
LIFETIME = timedelta(days=90)
MAX_OF_A_PERSON = 20


@covered()
@transaction.atomic
def agent_assign(*, actor: Actor, agent_id: str, user: User) -> None:
    agent = locks.lock(Agent, agent_id, param="agent")
    require_role(actor, Role.OWNER)
    before = assigned_people(agent)
    if user.username in before:
        raise ConflictError("already_assigned", f"{user.username} has this agent already.", "user")
    Assignment.objects.create(agent=agent, user=user)
    _record_people(agent, "agent.assigned", actor, user, before)


@transaction.atomic
def agent_unassign(*, actor: Actor, agent_id: str, user: User) -> None:
    agent = locks.lock(Agent, agent_id, param="agent")
    require_role(actor, Role.OWNER)
    before = assigned_people(agent)
    if user.username not in before:
        raise ConflictError("not_assigned", f"{user.username} does not have this agent.", "user")
    locks.lock(User, user.pk)
    theirs = connections_of(user).filter(assignment__agent=agent)
    connections_end(theirs, actor, reason="The agent was unassigned.")
    agent.assignments.filter(user=user).delete()
    _record_people(agent, "agent.unassigned", actor, user, before)


def assigned_people(agent: Agent) -> list[str]:
    return sorted(agent.assignments.values_list("user__username", flat=True))


def connections() -> QuerySet[Connection]:
    """Those that have not expired."""
    current = Connection.objects.filter(expires_at__gt=clock.now())
    return current.select_related("assignment__agent", "assignment__user")


def connections_of(user: User) -> QuerySet[Connection]:
    return connections().filter(assignment__user=user).order_by("-created_at")


@transaction.atomic
def connection_start(*, actor: Actor, agent_id: str, code: str, **request: str) -> None:
    """The actor consents. `request` is what the app asked with, under a connection's names."""
    user, now = locks.lock(User, actor.user and actor.user.pk), clock.now()
    assignment = user.assignments.filter(agent_id=agent_id).first()
    if assignment is None or not user.is_active:
        raise ForbiddenError("not_assigned", "That agent is not assigned to you.", "agent")
    Connection.objects.filter(assignment__user=user, expires_at__lte=now).delete()
    if connections_of(user).count() >= MAX_OF_A_PERSON:
        message = f"You have {MAX_OF_A_PERSON} apps connected; disconnect one under Chat apps."
        raise ConflictError("too_many_apps", message)
    connection = Connection.objects.create(
        id=new_id("con"),
        assignment=assignment,
        code_hash=secret_hash(code),
        created_at=now,
        expires_at=now + CODE_LIFETIME,
        **request,
    )
    _record(connection, "user.app_allowed", actor)


def connection_renew(connection: Connection, *, access: str, refresh: str) -> bool:
    """Replace its code or tokens. Of two requests that bring the same one, only one gets True."""
    unchanged = Connection.objects.filter(pk=connection.pk, refresh_hash=connection.refresh_hash)
    return bool(
        unchanged.update(
            access_hash=secret_hash(access),
            access_expires_at=clock.now() + ACCESS_LIFETIME,
            refresh_hash=secret_hash(refresh),
            spent_refresh_hash=connection.refresh_hash,
            expires_at=connection.created_at + LIFETIME,
        )
    )


def connection_authenticate(token: str) -> Agent:
    """The agent, marked with the person for whom it acts. Revoking its key shuts its apps out."""
    working = connections().filter(
        access_expires_at__gt=clock.now(),
        assignment__user__is_active=True,
        assignment__agent__key_hash__isnull=False,
    )
    if (connection := working.filter(access_hash=secret_hash(token)).first()) is None:
        message = "This token has expired or was revoked; refresh it, or connect the app again."
        raise UnauthenticatedError("invalid_token", message)
    agent = connection.assignment.agent
    agent.acting_for, agent.connection_id = connection.assignment.user.username, connection.id
    return agent


@transaction.atomic
def connection_end(*, actor: Actor, connection: Connection, reason: str) -> None:
    user = locks.lock(User, connection.assignment.user_id)
    if actor.user not in (None, user):
        require_role(actor, Role.OWNER)
    connections_end(connections().filter(pk=connection.pk), actor, reason=reason)


def connections_end(ending: Iterable[Connection], actor: Actor, *, reason: str) -> None:
    """Hold the lock of the person whose they are."""
    for connection in ending:
        _record(connection, "user.app_disconnected", actor, reason=reason)
        connection.delete()


def _record(connection: Connection, action: str, actor: Actor, **data: str) -> None:
    assignment = connection.assignment
    app = {"app": connection.app_name, "host": connection.app_host, "connection": connection.id}
    chains.record(
        "user", assignment.user_id, action, actor, agent=assignment.agent_id, **app, **data
    )


def _record_people(agent: Agent, action: str, actor: Actor, user: User, before: list[str]) -> None:
    people = {"before": {"people": before}, "after": {"people": assigned_people(agent)}}
    chains.record("agent", agent.id, action, actor, person=user.username, **people)
