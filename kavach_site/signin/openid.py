"""Talking to the provider, by Authlib: discovery, the code flow with PKCE, and the ID token."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, TypedDict

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from joserfc.errors import JoseError
from requests import RequestException

from kernel.errors import UnavailableError

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10


class Person(TypedDict):
    issuer: str
    subject: str
    name: str
    email: str
    groups: set[str]


def begin(callback: str) -> tuple[str, dict[str, str]]:
    """Where to send the browser, and the state, nonce and verifier to keep until it is back."""
    with _provider() as provider:
        attempt = provider.create_authorization_url(callback, scope=settings.KAVACH_OIDC_SCOPES)
    return attempt.pop("url"), attempt


def finish(callback: str, code: str, attempt: Mapping[str, str]) -> Person:
    with _provider() as provider:
        token = provider.fetch_access_token(
            callback, code=code, code_verifier=attempt["code_verifier"]
        )
        if (claims := provider.parse_id_token(token, nonce=attempt["nonce"])) is None:
            raise ValueError("it sent no ID token")
        if (
            settings.KAVACH_OIDC_GROUPS_CLAIM not in claims
            and "userinfo_endpoint" in provider.server_metadata
        ):
            # Given the ID token's claims, Authlib checks that the reply is about the same subject.
            claims = {**provider.userinfo(token={**token, "userinfo": claims}), **claims}
    email = str(claims.get("email") or "")
    return Person(
        issuer=claims["iss"],
        subject=str(claims["sub"]),
        name=str(claims.get("preferred_username") or email or claims["sub"]),
        email="" if claims.get("email_verified") in (False, "false") else email,
        groups=_mapped(claims.get(settings.KAVACH_OIDC_GROUPS_CLAIM)),
    )


def _mapped(claimed: object) -> set[str]:
    theirs = claimed if isinstance(claimed, list) else [claimed]
    return {ours for name, ours in settings.KAVACH_OIDC_GROUPS if name in theirs}


@contextmanager
def _provider() -> Iterator[Any]:
    try:
        yield _client(
            settings.KAVACH_OIDC_ISSUER,
            settings.KAVACH_OIDC_CLIENT_ID,
            settings.KAVACH_OIDC_CLIENT_SECRET,
        )
    except (AuthlibBaseError, JoseError, RequestException, RuntimeError, ValueError) as error:
        logger.warning("Signing in through the provider failed: %.300r", str(error))
        message = "The provider could not be reached or verified. The server's log says why."
        raise UnavailableError("provider_failed", message) from None


@cache
def _client(issuer: str, client_id: str, client_secret: str) -> Any:
    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=client_secret or None,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"code_challenge_method": "S256", "default_timeout": TIMEOUT_SECONDS},
    )
