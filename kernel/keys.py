"""The installation's private keys. They live in KAVACH_HOME, never in the database."""

import hashlib
import os
import secrets
import tempfile
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

from django.conf import settings
from nacl.signing import SigningKey
from pydantic import Field, ValidationError

from kernel.errors import UnavailableError
from kernel.formats.jws import Signer, b64decode, b64encode
from kernel.formats.notes import VerifierKey
from kernel.formats.trust import Trust, kernel_kid, rotation_sign
from kernel.terms import Record


class KernelKey(Record):
    kid: str
    public_key: str
    seed: str = Field(repr=False)

    @classmethod
    def generate(cls) -> "KernelKey":
        key = SigningKey.generate()
        public_key = b64encode(bytes(key.verify_key))
        return cls(kid=kernel_kid(public_key), public_key=public_key, seed=b64encode(bytes(key)))

    @cached_property
    def signer(self) -> Signer:
        return Signer(self.kid, SigningKey(b64decode(self.seed)))


class Keyring(Record):
    version: Literal[1] = 1
    # The installation's name: the audience of every token and the origin of its audit log.
    origin: str
    # Oldest first. The last one signs; the others remain so that old records verify.
    keys: tuple[KernelKey, ...] = Field(min_length=1)
    sellers_secret: str = Field(repr=False)

    @property
    def signer(self) -> Signer:
        return self.keys[-1].signer

    @cached_property
    def public_keys(self) -> dict[str, str]:
        return {key.kid: key.public_key for key in self.keys}

    @cached_property
    def trust(self) -> Trust:
        return Trust(tuple(VerifierKey(self.origin, b64decode(k.public_key)) for k in self.keys))

    @cached_property
    def rotations(self) -> tuple[str, ...]:
        signing_keys = (key.signer.key for key in self.keys)
        return tuple(rotation_sign(self.origin, old, new) for old, new in pairwise(signing_keys))

    def with_key(self, key: KernelKey) -> "Keyring":
        return Keyring(
            origin=self.origin, keys=(*self.keys, key), sellers_secret=self.sellers_secret
        )

    def subkey(self, purpose: str) -> bytes:
        """A key for one purpose. No rotation changes it, and every backup holds its source."""
        secret = b64decode(self.sellers_secret)
        return hashlib.blake2b(key=secret, person=purpose.encode(), digest_size=32).digest()

    def hosted_seller(self, seller_id: str) -> Signer:
        """A hosted seller's own key, which has nothing in common with the kernel's."""
        secret = b64decode(self.sellers_secret)
        seed = hashlib.blake2b(seller_id.encode(), key=secret, digest_size=32).digest()
        return Signer(seller_id, SigningKey(seed))


def keyring_path() -> Path:
    return _path_in(settings.KAVACH_HOME)


@lru_cache(maxsize=4)
def _path_in(home: Path) -> Path:
    return Path(home, "keys", "kernel.json")


def keyring() -> Keyring:
    """Read again whenever the file is replaced, so every process follows a rotation."""
    path = keyring_path()
    try:
        stat = path.stat()
        return _read(path, stat.st_ino, stat.st_mtime_ns)
    except (OSError, ValidationError):
        raise UnavailableError(
            "keys_unreadable",
            "The signing keys cannot be read; restore keys/kernel.json in KAVACH_HOME.",
        ) from None


@lru_cache(maxsize=4)
def _read(path: Path, _inode: int, _modified: int) -> Keyring:
    return Keyring.model_validate_json(path.read_bytes())


def keyring_create() -> None:
    keyring_write(
        Keyring(
            origin=f"kavach/{secrets.token_hex(8)}",
            keys=(KernelKey.generate(),),
            sellers_secret=b64encode(secrets.token_bytes(32)),
        )
    )


def keyring_write(ring: Keyring) -> None:
    """Replace the file in one step, readable by its owner alone."""
    path = keyring_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(ring.model_dump_json(indent=2))
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
