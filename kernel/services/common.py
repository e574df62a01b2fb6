"""Small steps that several services share."""

import hashlib
import secrets

from django.db import IntegrityError, models, transaction
from nacl.bindings import crypto_core_ed25519_is_valid_point

from kernel.errors import ConflictError, InvalidError
from kernel.formats.jws import b64decode
from marketplace.models import Seller


def create_unique(instance: models.Model, *, name: str, param: str = "id") -> None:
    """Insert a row whose name a person chose, leaving it to the database to spot a twin."""
    try:
        with transaction.atomic():
            instance.save(force_insert=True)
    except IntegrityError:
        noun = instance._meta.verbose_name
        raise ConflictError(
            "already_exists", f"The {noun} {name!r} already exists.", param
        ) from None


def check_not_merchant(seller: Seller) -> None:
    """For whatever would have Kavach keep a catalog, terms or a key in a shop's name."""
    if seller.domain:
        raise ConflictError(
            "outside_merchant",
            f"{seller.domain} is an outside merchant, so Kavach holds no catalog, terms or key for "
            "it, and it sends no bill.",
            "seller_id",
        )


def new_secret(prefix: str) -> tuple[str, str]:
    """A bearer secret, and the hash that is all Kavach keeps of it."""
    secret = f"{prefix}_{secrets.token_urlsafe(32)}"
    return secret, secret_hash(secret)


def secret_hash(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def check_public_key(text: str) -> str:
    try:
        raw = b64decode(text)
    except ValueError:
        raw = b""
    if len(raw) != 32 or not crypto_core_ed25519_is_valid_point(raw):
        raise InvalidError(
            "invalid_public_key",
            "A public key is the 32 bytes of an Ed25519 key in unpadded base64url (43 characters).",
            "public_key",
        )
    return text
