"""Compact JWS with Ed25519 only. A token is verified and hashed as the exact text signed."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Literal, TypeVar, cast

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey
from pydantic import BaseModel, ConfigDict, StrictFloat

MAX_TOKEN_LENGTH = 65_536
# How far ahead of Kavach's a signer's clock may be, in seconds.
CLOCK_SKEW = 10


class TokenError(Exception):
    """Its message completes the sentence "The token ..."."""


class Claims(BaseModel):
    """A token's payload. Claims it does not know, such as `jti`, are ignored as JWT asks."""

    model_config = ConfigDict(frozen=True, extra="ignore")
    typ: ClassVar[str]

    aud: str | tuple[str, ...]


class _Lifetime(Claims):
    typ = "JWT"

    exp: StrictFloat | None = None
    nbf: StrictFloat | None = None


C = TypeVar("C", bound=Claims)


class _Header(BaseModel):
    alg: Literal["EdDSA", "Ed25519"]  # RFC 9864 gives the same algorithm the second name
    typ: str
    kid: str
    crit: None = None  # Kavach understands no extension, so it must refuse any that is critical


@dataclass(frozen=True)
class Signer:
    kid: str
    key: SigningKey

    @property
    def public_key(self) -> str:
        return b64encode(bytes(self.key.verify_key))

    def sign(self, claims: Claims) -> str:
        header = _header_text(claims.typ, self.kid)
        signed = f"{header}.{b64encode(claims.model_dump_json().encode())}"
        return f"{signed}.{b64encode(self.key.sign(signed.encode()).signature)}"


def verify(token: str, kind: type[C], *, keys: Mapping[str, str], audience: str) -> C:
    """The claims of a token of this kind, signed by one of `keys` (public keys by `kid`)."""
    if not token:
        raise TokenError("is missing")
    header = _read_header(token)
    if header.typ != kind.typ:
        raise TokenError(f"is not of type {kind.typ}")
    if header.kid not in keys:
        raise TokenError("names a key that may not sign it")
    signed, _, signature = token.rpartition(".")
    try:
        _verify_key(keys[header.kid]).verify(signed.encode(), b64decode(signature))
    except (BadSignatureError, ValueError):
        raise TokenError("has a signature that does not verify") from None
    claims = read(token, kind)
    if audience not in ((claims.aud,) if isinstance(claims.aud, str) else claims.aud):
        raise TokenError("is addressed to another installation")
    return claims


def check_lifetime(token: str, *, now: float) -> None:
    """Hold a verified token to the `exp` and `nbf` that its signer chose to give it."""
    lifetime = read(token, _Lifetime)
    if lifetime.exp is not None and not now < lifetime.exp:
        raise TokenError("has expired")
    if lifetime.nbf is not None and not lifetime.nbf <= now + CLOCK_SKEW:
        raise TokenError("is not valid yet")


def read(token: str, kind: type[C]) -> C:
    """The claims without any check of the signature: for tokens verified when they were stored."""
    try:
        return cast(C, _claims_of(token.split(".")[1], kind))
    except (IndexError, ValueError):
        raise TokenError(f"lacks the claims of a {kind.typ}") from None


def kid_of(token: str) -> str:
    return _read_header(token).kid


def digest(text: str) -> str:
    """How one signed object names another: the unpadded base64url SHA-256 of its text."""
    return b64encode(hashlib.sha256(text.encode()).digest())


def b64encode(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def b64decode(text: str) -> bytes:
    """Accept only the one spelling that `b64encode` gives, so a token has exactly one hash."""
    raw = base64.urlsafe_b64decode(text + "==")
    if b64encode(raw) != text:
        raise ValueError("not unpadded base64url")
    return raw


def _read_header(token: str) -> _Header:
    try:
        header, _, _ = token.split(".")
        return _header_of(header)
    except ValueError:
        raise TokenError("is not a compact JWS with alg EdDSA, a typ and a kid") from None


@lru_cache(maxsize=64)
def _claims_of(payload: str, kind: type[Claims]) -> Claims:
    """Two rules read each quote, and every order under a mandate reads it."""
    return kind.model_validate_json(b64decode(payload))


# A party's key and its headers are the same from one token to the next.
@lru_cache(maxsize=256)
def _header_text(typ: str, kid: str) -> str:
    header = json.dumps({"alg": "EdDSA", "typ": typ, "kid": kid}, separators=(",", ":"))
    return b64encode(header.encode())


@lru_cache(maxsize=256)
def _header_of(text: str) -> _Header:
    return _Header.model_validate_json(b64decode(text))


@lru_cache(maxsize=256)
def _verify_key(public_key: str) -> VerifyKey:
    return VerifyKey(b64decode(public_key))
