"""People who sign in through the company's provider. It names them by issuer and subject alone."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import count

from anyascii import anyascii
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from kernel.access import PROVIDER
from kernel.audit import chains
from kernel.audit.gate import two_person_on
from kernel.errors import ForbiddenError
from kernel.models import Identity, Installation
from kernel.services.people import access_end, user_add, user_update
from kernel.store import locks
from kernel.text import check_text


def identity_sign_in(
    *, issuer: str, subject: str, name: str, email: str, groups: Collection[str]
) -> User:
    """Add or update the person. `groups` are what the provider's groups map to.

    Whoever runs the provider is one person, so under two-person control it can only take away:
    owners give what it offers.
    """
    check_text(subject, param="subject", limit=255)
    identity = Identity.objects.filter(issuer=issuer, subject=subject).first()
    if identity is None and not groups:
        raise _no_group()
    identity = identity or _add(issuer, subject, name, email)
    user = identity.user
    if not user.is_active:
        raise ForbiddenError("deactivated", "An owner has deactivated your account in Kavach.")
    Identity.objects.filter(pk=user.pk).update(groups=sorted(groups))
    held = {group.name for group in user.groups.all()}
    if two_person_on():
        given, email = held & set(groups), user.email
    else:
        given, email = set(groups), _valid(email)
    if (given, email) != (held, user.email):
        user = user_update(actor=PROVIDER, user=user, groups=given, email=email)
    if not groups:
        with transaction.atomic():
            access_end(locks.lock(User, user.pk), PROVIDER)
        raise _no_group()
    return user


@transaction.atomic
def _add(issuer: str, subject: str, name: str, email: str) -> Identity:
    locks.lock(Installation, 1)  # or two first sign-ins could make two people
    if identity := Identity.objects.filter(issuer=issuer, subject=subject).first():
        return identity
    user = user_add(actor=PROVIDER, username=_free_name(name), groups=(), email=_valid(email))
    chains.record("user", user.pk, "user.identified", PROVIDER, issuer=issuer, subject=subject)
    return Identity.objects.create(user=user, issuer=issuer, subject=subject, groups=[])


def _free_name(wanted: str) -> str:
    """A name that is taken belongs to someone else, whatever the provider says."""
    name = re.sub(r"[^\w.@+-]+", "-", anyascii(wanted[:200])).strip("-")[:140] or "person"
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(each for each in names if not User.objects.filter(username__iexact=each).exists())


def _valid(email: str) -> str:
    with suppress(ValidationError):
        validate_email(email)
        return email if len(email) <= 254 else ""
    return ""


def _no_group() -> ForbiddenError:
    return ForbiddenError("no_mapped_group", "None of your groups gives access to Kavach.")
