"""Client registration (RFC 7591). Anyone may register, so nothing is stored: a client's id is its
registration, signed, and its secret is derived from that.
"""

import re
import secrets
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlsplit

from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import ClientMixin
from django.core import signing
from django.utils.crypto import constant_time_compare, salted_hmac
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from kavach_site.oauth.discovery import AUTH_METHODS, GRANT_TYPES
from kernel.services.common import secret_hash

MAX_REGISTRATION = 10_000
_SALT = "kavach.oauth.client"
_LOOPBACK = re.compile(r"^(http://(?:127\.0\.0\.1|\[::1\]|localhost))(?::[0-9]{1,5})?(?=[/?]|$)")
# No user name or backslash, on which browsers and Python would disagree about the host.
_HTTPS = re.compile(r"https://[a-z0-9.-]+(?::[0-9]{1,5})?(?=[/?]|$)", re.IGNORECASE)


def _redirect_uri(uri: str) -> str:
    if not ((_HTTPS.match(uri) or _LOOPBACK.match(uri)) and re.fullmatch(r'[!"$-~]+', uri)):
        raise ValueError("it must be an https or loopback URL in ASCII, with no fragment")
    return uri


def _printable(name: str) -> str:
    return "".join(filter(str.isprintable, name)).strip()


class Registration(BaseModel):
    """Whatever else a client sends is ignored, as the RFC says."""

    client_name: Annotated[str, Field(max_length=100), AfterValidator(_printable)] | None = None
    redirect_uris: list[Annotated[str, Field(max_length=255), AfterValidator(_redirect_uri)]] = (
        Field(min_length=1, max_length=10)
    )
    token_endpoint_auth_method: str | None = Field(None, pattern=f"^({'|'.join(AUTH_METHODS)})$")


@dataclass(frozen=True)
class Client(ClientMixin):
    id: str
    name: str
    redirect_uris: list[str]
    public: bool

    @property
    def hash(self) -> str:
        return secret_hash(self.id)

    @property
    def secret(self) -> str:
        return salted_hmac(f"{_SALT}.secret", self.id, algorithm="sha256").hexdigest()

    def get_client_id(self) -> str:
        return self.id

    def get_default_redirect_uri(self) -> str | None:
        return self.redirect_uris[0] if len(self.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str:
        return ""  # the agent's mandates are the scope

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        """Exactly, but for a loopback port, which a desktop app picks afresh (RFC 8252)."""
        registered = {_LOOPBACK.sub(r"\1", uri) for uri in self.redirect_uris}
        return _LOOPBACK.sub(r"\1", redirect_uri) in registered

    def check_client_secret(self, client_secret: str) -> bool:
        return constant_time_compare(client_secret, self.secret)

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return self.public == (method == "none")

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in GRANT_TYPES


def client_register(body: bytes) -> dict[str, Any]:
    if len(body) > MAX_REGISTRATION:
        raise OAuth2Error(
            f"Send at most {MAX_REGISTRATION} bytes.", error="invalid_client_metadata"
        )
    try:
        asked = Registration.model_validate_json(body)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        field = fault["loc"][0] if fault["loc"] else "The body"
        code = "invalid_redirect_uri" if field == "redirect_uris" else "invalid_client_metadata"
        raise OAuth2Error(f"{field}: {fault['msg']}", error=code) from None
    method = asked.token_endpoint_auth_method or "client_secret_basic"
    details = (asked.client_name or "An unnamed app", asked.redirect_uris, method == "none")
    # The random part keeps a twin registration from learning this one's secret.
    signed = signing.Signer(salt=_SALT, sep="~").sign_object(
        [*details, secrets.token_urlsafe(12)], compress=True
    )
    client = Client(signed, *details)
    secret = {"client_secret": client.secret, "client_secret_expires_at": 0}
    return {
        "client_id": client.id,
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": method,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        **({} if client.public else secret),
    }


def client_named(client_id: str) -> Client | None:
    try:
        name, uris, public, _ = signing.Signer(salt=_SALT, sep="~").unsign_object(client_id)
    except signing.BadSignature:
        return None
    return Client(client_id, name, uris, public)


def host_of(redirect_uri: str) -> str:
    return urlsplit(redirect_uri).hostname or ""
