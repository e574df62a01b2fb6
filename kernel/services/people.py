"""Staff, their roles and approver groups, and their tokens for the approvers' API."""

from collections.abc import Collection
from datetime import timedelta

from django.contrib.auth.models import Group, User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q

from kernel import clock
from kernel.access import (
    PROVIDER,
    SHELL,
    SYSTEM,
    Actor,
    Role,
    groups_of,
    holds_a_role,
    require_role,
)
from kernel.audit import chains
from kernel.errors import ConflictError, ForbiddenError, InvalidError, UnauthenticatedError
from kernel.models import Identity, Installation, PersonToken
from kernel.orders.following import orders_follow
from kernel.orders.waiting import waiting_orders
from kernel.services.changes import covered
from kernel.services.common import create_unique, new_secret, secret_hash
from kernel.services.connections import connections_end, connections_of
from kernel.services.revisions import require_revision, revision_after, revision_of
from kernel.services.sessions import sessions_end
from kernel.signals import owner_removed
from kernel.store import locks
from kernel.text import check_text


@covered()
def user_add(
    *,
    actor: Actor,
    username: str,
    groups: Collection[str],
    password: str | None = None,
    email: str = "",
) -> User:
    """`groups` are the person's roles and any approver groups that a policy's tiers name."""
    require_administrator(actor)
    user = User(username=username, email=email, is_staff=True)
    _set_password(user, password)  # slow on purpose, so it comes before the transaction
    _validate(user)
    with transaction.atomic():
        create_unique(user, name=username, param="username")
        user.groups.set(_groups(groups))
        chains.record("user", user.pk, "user.added", actor, after=_view(user))
    return user


@covered()
def user_update(
    *,
    actor: Actor,
    user: User,
    groups: Collection[str] | None = None,
    active: bool | None = None,
    email: str | None = None,
    revision: str | None = None,
) -> User:
    """Change what is given. A name never changes, because the audit log goes by it."""
    require_administrator(actor)
    user = _update(actor, user, groups, active, email, revision)
    theirs = Q(answers__user=user) | Q(answers__on_behalf_of=user.get_username())
    orders_follow(waiting_orders().filter(theirs).distinct(), actor=actor)
    return user


@transaction.atomic
def _update(
    actor: Actor,
    user: User,
    groups: Collection[str] | None,
    active: bool | None,
    email: str | None,
    revision: str | None,
) -> User:
    locks.lock_all_wallets()  # so that no decision in flight counts a role that has gone
    user = locks.lock(User, user.pk)
    locks.lock(Installation, 1)  # or two owners could each demote the other, and leave none
    require_revision(revision, user_revision(user))
    before, was_owner = _view(user), Role.OWNER in groups_of(user)
    user.is_active = user.is_active if active is None else active
    user.email = user.email if email is None else email
    _validate(user)
    user.save()
    if groups is not None:
        _require_offered(user, groups)
        user.groups.set(_groups(groups))
    if before["active"] and not user.is_active:
        access_end(user, actor)
    if actor.user and not User.objects.filter(is_active=True, groups__name=Role.OWNER).exists():
        raise ConflictError("last_owner", "At least one active person must remain an owner.")
    after = _view(user)
    if after != before:
        chains.record("user", user.pk, "user.changed", actor, before=before, after=after)
    if was_owner and Role.OWNER not in groups_of(user):
        owner_removed.send(User, user=user, actor=actor, email=before["email"])
    return user


def user_revision(user: User) -> str:
    return revision_of(_view(user))


@covered()
def user_set_password(*, actor: Actor, user: User, password: str) -> None:
    """Whoever knew the last one could have taken a token, so tokens end with the sessions."""
    if actor.user != user:
        require_administrator(actor)
    require_local(user)
    _set_password(user, password)
    with transaction.atomic():
        locks.lock(User, user.pk)
        user.save(update_fields=["password"])
        revoked, _ = PersonToken.objects.filter(user=user).delete()
        connections_end(connections_of(user), actor, reason="Its person's password was replaced.")
        chains.record("user", user.pk, "user.password_set", actor, token_revoked=bool(revoked))


@transaction.atomic
def user_issue_token(
    *, actor: Actor, user: User, revision: str | None = None, lifetime: timedelta | None = None
) -> str:
    """A token that replaces the person's last one. Nobody else in the console may take it."""
    if actor.user != user and actor != SHELL:
        raise ForbiddenError("not_your_token", "A person's token is issued only to them.")
    locks.lock(User, user.pk)
    require_revision(revision, token_revision(user))
    token, token_hash = new_secret("kvp")
    expires_at = None if lifetime is None else clock.now() + lifetime
    stored = {"token_hash": token_hash, "expires_at": expires_at}
    PersonToken.objects.update_or_create(user=user, defaults=stored)
    expiry = {"expires": expires_at.isoformat(timespec="seconds")} if expires_at else {}
    chains.record("user", user.pk, "user.token_issued", actor, fingerprint=token_hash[:8], **expiry)
    return token


@transaction.atomic
def user_revoke_token(*, actor: Actor, user: User) -> None:
    if actor.user != user:
        require_administrator(actor)
    _revoke_token(locks.lock(User, user.pk), actor)


def access_end(user: User, actor: Actor) -> None:
    """End for good all that the person's sign-ins gave. Hold their lock."""
    sessions_end(user)
    connections_end(connections_of(user), actor, reason="Its person's access was ended.")
    _revoke_token(user, actor)


def _revoke_token(user: User, actor: Actor) -> None:
    revoked, _ = PersonToken.objects.filter(user=user).delete()
    if revoked:
        chains.record("user", user.pk, "user.token_revoked", actor)


def token_revision(user: User) -> str:
    return revision_after(f"user:{user.pk}", "user.token_issued")


def user_authenticate(token: str) -> User:
    tokens = PersonToken.objects.filter(token_hash=secret_hash(token), user__is_active=True)
    if (found := tokens.select_related("user").first()) is None:
        raise UnauthenticatedError(
            "invalid_token",
            "Send a person's token, from `kavach user token`; an agent's key can never answer.",
        )
    if found.expires_at and found.expires_at <= clock.now():
        raise UnauthenticatedError("token_expired", "This token has expired; issue a new one.")
    return found.user


def may_sign_in(user: User) -> bool:
    """Someone with an agent and no role can see their own account, and nothing else."""
    return holds_a_role(user) or (user.is_active and user.assignments.exists())


def require_local(user: User) -> None:
    if Identity.objects.filter(user=user).exists():
        message = f"{user.username} signs in through the provider, which keeps password and codes."
        raise ConflictError("provider_account", message)


def _require_offered(user: User, groups: Collection[str]) -> None:
    identity = Identity.objects.filter(user=user).first()
    if identity and (extra := sorted(set(groups) - set(identity.groups))):
        message = (
            f"The provider's groups do not give {user.username} {', '.join(extra)}. "
            "Change their groups there, and have them sign in again."
        )
        raise ConflictError("provider_account", message)


def require_administrator(actor: Actor) -> None:
    """Whoever has the server's shell has its keys already, and must add the first owner."""
    if actor not in (SHELL, SYSTEM, PROVIDER):
        require_role(actor, Role.OWNER)


def _set_password(user: User, password: str | None) -> None:
    if password is not None:
        check_text(password, param="password", limit=1024)
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise InvalidError("weak_password", " ".join(error.messages), "password") from None
    user.set_password(password)


def _validate(user: User) -> None:
    try:
        user.clean_fields()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise InvalidError(f"invalid_{field}", f"{field}: {messages[0]}", field) from None


def _groups(names: Collection[str]) -> list[Group]:
    checked = (check_text(name, param="group", limit=150) for name in names)
    return [Group.objects.get_or_create(name=name)[0] for name in checked]


def _view(user: User) -> dict[str, object]:
    return {
        "username": user.get_username(),
        "email": user.email,
        "active": user.is_active,
        "groups": sorted(group.name for group in user.groups.all()),
    }
