"""Authlib's authorization server, over Kavach's connections."""

from dataclasses import dataclass
from typing import Any

from authlib.integrations.django_oauth2 import AuthorizationServer
from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import InvalidGrantError, grants
from authlib.oauth2.rfc7009 import RevocationEndpoint
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc9207 import IssuerParameter
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from kavach_site.oauth.clients import Client, client_named, client_register, host_of
from kavach_site.oauth.discovery import ACCESS_PREFIX, AUTH_METHODS, resource
from kernel.access import SYSTEM, Actor
from kernel.models import Connection
from kernel.services.common import new_secret, secret_hash
from kernel.services.connections import (
    ACCESS_LIFETIME,
    connection_end,
    connection_renew,
    connection_start,
    connections,
)


@dataclass(frozen=True)
class Consent:
    """Authlib's "user" when a code is made: who agreed, and to which of their agents."""

    actor: Actor
    agent_id: str


@dataclass(frozen=True)
class Credential:
    """A connection, as Authlib expects a code or a token to be."""

    connection: Connection
    code_challenge_method = "S256"

    @classmethod
    def find(cls, **columns: str) -> "Credential | None":
        connection = connections().filter(**columns).first()
        return cls(connection) if connection else None

    @property
    def code_challenge(self) -> str:
        return self.connection.code_challenge

    def get_redirect_uri(self) -> str:
        return self.connection.redirect_uri

    def get_scope(self) -> str:
        return ""

    def check_client(self, client: Client) -> bool:
        return self.connection.app_hash == client.hash


def _end(credential: Credential | None, reason: str) -> None:
    if credential:
        connection_end(actor=SYSTEM, connection=credential.connection, reason=reason)


class CodeGrant(grants.AuthorizationCodeGrant[Any, Any, Any]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS

    def save_authorization_code(self, code: str, request: Any) -> None:
        client, named = request.client, request.payload.redirect_uri or ""
        connection_start(
            actor=request.user.actor,
            agent_id=request.user.agent_id,
            code=code,
            app_hash=client.hash,
            app_name=client.name,
            app_host=host_of(named or client.get_default_redirect_uri()),
            code_challenge=request.payload.data["code_challenge"],
            redirect_uri=named,
        )

    def query_authorization_code(self, code: str, client: Client) -> Credential | None:
        return Credential.find(code_hash=secret_hash(code), app_hash=client.hash, refresh_hash="")

    def delete_authorization_code(self, authorization_code: Credential) -> None:
        """Saving the tokens has spent it."""

    def revoke_authorization_code_tokens(self, code: str, client: Client) -> None:
        used = Credential.find(code_hash=secret_hash(code), app_hash=client.hash)
        _end(used, "Its code was used twice.")

    def authenticate_user(self, authorization_code: Credential) -> Credential:
        return authorization_code


class RefreshGrant(grants.RefreshTokenGrant[Any, Any, Any]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS

    def authenticate_refresh_token(self, refresh_token: str) -> Credential | None:
        return Credential.find(refresh_hash=secret_hash(refresh_token))

    def _validate_token_scope(self, token: Credential) -> None:
        """There are no scopes, and a client that names some of its own may still refresh."""

    def revoke_old_credential(self, refresh_token: Credential) -> None:
        """Saving the tokens has replaced it."""

    def revoke_refresh_token_tokens(self, refresh_token: str, client: Client) -> None:
        used = Credential.find(spent_refresh_hash=secret_hash(refresh_token), app_hash=client.hash)
        _end(used, "A refresh token was used twice, so it may have been copied.")

    def authenticate_user(self, refresh_token: Credential) -> Credential:
        return refresh_token


class Revocation(RevocationEndpoint[Any, Any, Any]):
    def query_token(self, token_string: str, token_type_hint: str) -> Credential | None:
        token_hash = secret_hash(token_string)
        return Credential.find(access_hash=token_hash) or Credential.find(refresh_hash=token_hash)

    def revoke_token(self, token: Credential, request: Any) -> None:
        _end(token, "The app revoked its token.")


class Pkce(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]

    def is_code_challenge_required(self, request: Any) -> bool:
        return True


class Issuer(IssuerParameter):
    def get_issuer(self) -> str:
        return str(settings.KAVACH_BASE_URL)


class Server(AuthorizationServer[Any, Any]):
    def query_client(self, client_id: str) -> Client | None:
        return client_named(client_id)

    def create_oauth2_request(self, request: HttpRequest) -> Any:
        """Its tokens are for /mcp, and an app that asks for anything else gets none (RFC 8707)."""
        made = super().create_oauth2_request(request)
        ours = (resource(), settings.KAVACH_BASE_URL)
        if any(each.rstrip("/") not in ours for each in made.payload.datalist.get("resource", ())):
            raise OAuth2Error(f"The only resource is {resource()}.", error="invalid_target")
        return made

    def save_token(self, token: dict[str, Any], request: Any) -> None:
        tokens = {"access": token["access_token"], "refresh": token["refresh_token"]}
        if not connection_renew(request.user.connection, **tokens):
            raise InvalidGrantError


def _tokens(*, request: object, **details: object) -> dict[str, Any]:
    return {
        "token_type": "Bearer",
        "access_token": new_secret(ACCESS_PREFIX)[0],
        "expires_in": int(ACCESS_LIFETIME.total_seconds()),
        "refresh_token": new_secret("kvr")[0],
    }


server = Server(Client, Connection)
server.register_token_generator("default", _tokens)
server.register_grant(CodeGrant, [Pkce()])
server.register_grant(RefreshGrant)
server.register_endpoint(Revocation)
server.register_extension(Issuer())


def respond(request: HttpRequest, endpoint: str) -> HttpResponse:
    try:
        if endpoint == "register":
            return JsonResponse(client_register(request.body), status=201)
        if endpoint == "token":
            return server.create_token_response(request)
        return server.create_endpoint_response(Revocation.ENDPOINT_NAME, request)
    except OAuth2Error as error:
        return JsonResponse(dict(error.get_body()), status=error.status_code)
