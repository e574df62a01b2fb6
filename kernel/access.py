"""Who is acting, through which door, and whether they may."""

from dataclasses import dataclass
from enum import StrEnum

from django.contrib.auth.models import AbstractBaseUser, AnonymousUser, User

from kernel.errors import ForbiddenError, NotFoundError


class Role(StrEnum):
    """Each is the Django group of that name. Being a superuser grants none of them."""

    OWNER = "owner"
    APPROVER = "approver"
    AUDITOR = "auditor"
    OPERATOR = "operator"


# An approver sees the orders that wait for them, in the inbox, and nothing else.
READERS = (Role.OWNER, Role.OPERATOR, Role.AUDITOR)


class Via(StrEnum):
    API = "api"
    CLI = "cli"
    CONSOLE = "console"
    INBOX = "inbox"
    RAIL = "rail"
    SUPPLIER = "supplier"
    SYSTEM = "system"


@dataclass(frozen=True)
class Actor:
    """A person, an agent or Kavach itself, as the audit log names them."""

    name: str
    via: Via
    user: User | None = None

    @classmethod
    def person(cls, user: User, via: Via) -> "Actor":
        return cls(user.get_username(), via, user)

    @classmethod
    def agent(cls, agent_id: str) -> "Actor":
        return cls(f"agent:{agent_id}", Via.API)

    @classmethod
    def seller(cls, seller_id: str) -> "Actor":
        """Whoever holds the link of one of its purchase orders."""
        return cls(f"seller:{seller_id}", Via.SUPPLIER)


# A colon cannot appear in a user name, so nobody can pass for one of these.
SYSTEM = Actor("kavach:system", Via.SYSTEM)
SHELL = Actor("kavach:shell", Via.CLI)
PROVIDER = Actor("kavach:provider", Via.SYSTEM)


def user_named(username: str) -> User:
    try:
        return User.objects.get(username=username, is_active=True)
    except User.DoesNotExist:
        raise NotFoundError(
            "unknown_user",
            f"There is no active user {username!r}; add one with `kavach user add`.",
        ) from None


def actor_named(username: str, *, via: Via) -> Actor:
    return Actor.person(user_named(username), via)


def groups_of(user: User | AnonymousUser) -> frozenset[str]:
    """Read afresh each time, so that a role taken away stops working at once."""
    if not isinstance(user, User):
        return frozenset()
    return frozenset(
        User.objects.filter(pk=user.pk, is_active=True, groups__isnull=False).values_list(
            "groups__name", flat=True
        )
    )


def holds_a_role(user: AbstractBaseUser | AnonymousUser) -> bool:
    return isinstance(user, User) and not groups_of(user).isdisjoint(Role)


def require_person(actor: Actor, role: Role) -> User:
    if actor.user is None or role not in groups_of(actor.user):
        raise ForbiddenError("role_required", f"{actor.name} does not hold the {role} role.")
    return actor.user


def require_role(actor: Actor, role: Role, *, sandbox: bool = False) -> None:
    """Kavach itself may set up the sandbox; anything live takes a person who holds the role."""
    if not (sandbox and actor == SYSTEM):
        require_person(actor, role)
