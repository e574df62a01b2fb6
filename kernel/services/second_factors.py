"""One-time codes (RFC 6238) and recovery codes, for people who sign in with a password."""

import re
import secrets
from datetime import timedelta

import pyotp
from django.contrib.auth.models import User
from django.db import transaction

from kernel import clock, lookup
from kernel.access import Actor
from kernel.audit import chains
from kernel.errors import ConflictError, ForbiddenError, InvalidError
from kernel.models import SecondFactor
from kernel.services.changes import covered
from kernel.services.common import secret_hash
from kernel.services.encryption import secret_decrypt, secret_encrypt
from kernel.services.people import access_end, require_administrator, require_local
from kernel.services.sessions import sessions_end
from kernel.store import locks

RECOVERY_CODES = 10
MAX_FAILURES = 5
PAUSE = timedelta(minutes=15)
_STEP_SECONDS = 30


def has_second_factor(user: User) -> bool:
    return SecondFactor.objects.filter(user=user).exists()


@transaction.atomic
def second_factor_add(*, actor: Actor, secret: str, code: str) -> list[str]:
    """Turn codes on for the actor, once they show one. Returns their recovery codes."""
    if actor.user is None:
        raise ForbiddenError("not_a_person", "Only a person sets up their own codes.")
    user = locks.lock(User, actor.user.pk)
    require_local(user)
    if has_second_factor(user):
        raise ConflictError("already_exists", "One-time codes are set up already.")
    if (step := _step_of(secret, _bare(code), after=0)) is None:
        raise _wrong_code()
    # 80 bits each, which is too many to try against a stolen hash.
    codes = ["-".join(secrets.token_hex(2) for _ in range(5)) for _ in range(RECOVERY_CODES)]
    SecondFactor.objects.create(
        user=user,
        secret=secret_encrypt(secret),
        last_step=step,
        recovery_hashes=[secret_hash(_bare(each)) for each in codes],
    )
    sessions_end(user)
    chains.record("user", user.pk, "user.second_factor_added", actor)
    return codes


def second_factor_check(*, actor: Actor, code: str) -> None:
    """Use up one of the actor's codes, from the app or for recovery."""
    with transaction.atomic(durable=True):  # a failure must stay counted
        user = locks.lock(User, actor.user and actor.user.pk)
        factor = lookup.get(SecondFactor.objects.all(), user.pk)
        now = clock.now()
        if factor.paused_until and now < factor.paused_until:
            message = "There were too many wrong codes; try again in 15 minutes."
            raise ForbiddenError("too_many_codes", message, "code")
        right = _use(factor, _bare(code), actor)
        factor.failures = 0 if right else factor.failures + 1
        if factor.failures >= MAX_FAILURES:
            factor.paused_until = now + PAUSE
        factor.save()
    if not right:
        raise _wrong_code()


@covered()
@transaction.atomic
def second_factor_remove(*, actor: Actor, user: User) -> None:
    """Whoever has the lost phone may have signed in, so all that a sign-in gives ends too."""
    if actor.user != user:
        require_administrator(actor)
    locks.lock(User, user.pk)
    removed, _ = SecondFactor.objects.filter(user=user).delete()
    if not removed:
        raise ConflictError("no_second_factor", f"{user.username} has no one-time codes set up.")
    access_end(user, actor)
    chains.record("user", user.pk, "user.second_factor_removed", actor)


def second_factor_unlock(user: User) -> None:
    SecondFactor.objects.filter(user=user).update(failures=0, paused_until=None)


def _use(factor: SecondFactor, code: str, actor: Actor) -> bool:
    if secret_hash(code) in factor.recovery_hashes:
        factor.recovery_hashes.remove(secret_hash(code))
        left = len(factor.recovery_hashes)
        chains.record("user", factor.pk, "user.recovery_code_used", actor, left=left)
        return True
    secret = secret_decrypt(factor.secret)
    if secret and (step := _step_of(secret, code, after=factor.last_step)):
        factor.last_step = step
        return True
    return False


def _step_of(secret: str, code: str, *, after: int) -> int | None:
    """A phone's clock may be one step out. A code never works twice."""
    now = int(clock.now().timestamp()) // _STEP_SECONDS
    steps = range(max(now - 1, after + 1), now + 2)
    return next((step for step in steps if pyotp.HOTP(secret).verify(code, counter=step)), None)


def _bare(code: str) -> str:
    return re.sub(r"[\s-]", "", code).lower()


def _wrong_code() -> InvalidError:
    return InvalidError("wrong_code", "That code is wrong, or has been used.", "code")
