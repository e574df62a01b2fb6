"""Which keys speak for an installation, and the signed rotations that link one to the next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from nacl.signing import SigningKey

from kernel.formats.jws import b64encode, digest
from kernel.formats.notes import NoteError, VerifierKey, note_open, note_sign

_ROTATION = "kavach key rotation v1"


def kernel_kid(public_key: str) -> str:
    # Agents and sellers use their ids as `kid`, and no id can hold a colon.
    return f"kernel:{digest(public_key)[:12]}"


@dataclass(frozen=True)
class Trust:
    """One installation's public keys, oldest first."""

    keys: tuple[VerifierKey, ...]

    @property
    def origin(self) -> str:
        return self.keys[-1].name

    @cached_property
    def by_kid(self) -> dict[str, str]:
        """The same keys as tokens name them."""
        public_keys = (b64encode(key.public_key) for key in self.keys)
        return {kernel_kid(public_key): public_key for public_key in public_keys}


def rotation_sign(origin: str, old: SigningKey, new: SigningKey) -> str:
    """Both keys sign, so whoever trusts either one may trust the other."""
    first, second = (VerifierKey(origin, bytes(key.verify_key)) for key in (old, new))
    return note_sign(f"{_ROTATION}\n{first}\n{second}\n", origin, old, new)


def lineage(rotations: Sequence[str]) -> tuple[VerifierKey, ...]:
    """The keys that these rotations join into one unbranched line, oldest first."""
    keys: list[VerifierKey] = []
    for rotation in rotations:
        old, new = _rotation_open(rotation)
        keys = keys or [old]
        if old != keys[-1] or new in keys:
            raise NoteError("does not follow on from the rotation before it")
        keys.append(new)
    return tuple(keys)


def trust_candidates(given: Collection[VerifierKey], rotations: Sequence[str]) -> list[Trust]:
    """What someone who holds the `given` keys may trust, once they have seen these rotations."""
    if line := lineage(rotations):
        return [Trust(line)] if set(line) & set(given) else []
    return [Trust((key,)) for key in given]


def _rotation_open(note: str) -> tuple[VerifierKey, VerifierKey]:
    match note.split("\n"):
        case [title, first, second, "", *_] if title == _ROTATION:
            old, new = VerifierKey.parse(first), VerifierKey.parse(second)
        case _:
            raise NoteError("is not a key rotation")
    if old.name != new.name:
        raise NoteError("joins the keys of two installations")
    for signer in (old, new):
        note_open(note, [signer])
    return old, new
