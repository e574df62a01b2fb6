"""C2SP signed notes with Ed25519, and the checkpoints that are written as such notes."""

import base64
import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

MAX_SIGNATURES = 100

_ED25519 = b"\x01"
_SIGNATURE_LINE = re.compile(r"— ([^\s+]+) (\S+)")
_FORBIDDEN = re.compile("[\x00-\x09\x0b-\x1f\ud800-\udfff]")
_CHECKPOINT = re.compile(r"(.+)\n(0|[1-9][0-9]{0,17})\n(\S{44})\n(?:.+\n)*")


class NoteError(Exception):
    """Its message completes a sentence such as "The checkpoint ..."."""


class UnknownSignerError(NoteError):
    pass


@dataclass(frozen=True)
class VerifierKey:
    """A public key with its log's name, shared as `name+id+key`."""

    name: str
    public_key: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = re.fullmatch(r"([^\s+\ud800-\udfff]+)\+[0-9a-f]{8}\+(\S{44})", text)
        key = cls(parts[1], _decode(parts[2])[1:]) if parts else None
        if key is None or len(key.public_key) != 32 or str(key) != text:
            raise NoteError("is not an Ed25519 verifier key of the form name+id+key")
        return key

    @property
    def id(self) -> bytes:
        return hashlib.sha256(self.name.encode() + b"\n" + _ED25519 + self.public_key).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{_encode(_ED25519 + self.public_key)}"


def note_sign(text: str, name: str, *keys: SigningKey) -> str:
    signatures = (
        VerifierKey(name, bytes(key.verify_key)).id + key.sign(text.encode()).signature
        for key in keys
    )
    return text + "\n" + "".join(f"— {name} {_encode(each)}\n" for each in signatures)


def note_open(note: str, keys: Collection[VerifierKey]) -> str:
    """The text of a note that one of these keys signed. Other signers' lines are skipped."""
    text, _, block = note.rpartition("\n\n")
    lines = [
        _SIGNATURE_LINE.fullmatch(line) for line in block.split("\n")[:-1][: MAX_SIGNATURES + 1]
    ]
    well_formed = text and note.endswith("\n") and not _FORBIDDEN.search(note)
    if not (well_formed and all(lines) and 0 < len(lines) <= MAX_SIGNATURES):
        raise NoteError("is not a signed note")
    text += "\n"
    trusted = {(key.name, key.id): key for key in keys}
    signed = False
    for line in filter(None, lines):
        data = _decode(line[2])
        if key := trusted.get((line[1], data[:4])):
            try:
                VerifyKey(key.public_key).verify(text.encode(), data[4:])
            except (BadSignatureError, ValueError):
                raise NoteError("has a signature that does not verify") from None
            signed = True
    if not signed:
        raise UnknownSignerError("is not signed by a trusted key")
    return text


@dataclass(frozen=True)
class TreeHead:
    """What a checkpoint says: this log had `size` leaves, and this root."""

    origin: str
    size: int
    root: bytes

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{_encode(self.root)}\n"

    @classmethod
    def open(cls, note: str, keys: Collection[VerifierKey]) -> Self:
        lines = _CHECKPOINT.fullmatch(note_open(note, keys))
        if lines is None or len(root := _decode(lines[3])) != 32:
            raise NoteError("does not state an origin, a size and a root")
        if lines[1] not in {key.name for key in keys}:
            raise NoteError("is of another log")
        return cls(lines[1], int(lines[2]), root)


def _encode(raw: bytes) -> str:
    return base64.b64encode(raw).decode()


def _decode(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise NoteError("holds something that is not base64") from None
