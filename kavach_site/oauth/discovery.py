"""How an app finds its way from a 401 at /mcp: RFC 9728, then RFC 8414."""

from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

ACCESS_PREFIX = "kvo"
AUTH_METHODS = ["none", "client_secret_post", "client_secret_basic"]
GRANT_TYPES = ["authorization_code", "refresh_token"]


def resource() -> str:
    return f"{settings.KAVACH_BASE_URL}/mcp"


def challenge(*, had_token: bool) -> str:
    error = 'error="invalid_token", ' if had_token else ""
    return f'Bearer {error}resource_metadata="{_url("oauth:resource")}"'


@require_safe
def protected_resource(request: HttpRequest) -> JsonResponse:
    return JsonResponse(
        {
            "resource": resource(),
            "resource_name": "Kavach",
            "authorization_servers": [settings.KAVACH_BASE_URL],
            "bearer_methods_supported": ["header"],
        }
    )


@require_safe
def authorization_server(request: HttpRequest) -> JsonResponse:
    return JsonResponse(
        {
            "issuer": settings.KAVACH_BASE_URL,
            "authorization_endpoint": _url("admin:connect"),
            "token_endpoint": _url("oauth:token"),
            "registration_endpoint": _url("oauth:register"),
            "revocation_endpoint": _url("oauth:revoke"),
            "response_types_supported": ["code"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "authorization_response_iss_parameter_supported": True,
        }
    )


def _url(name: str) -> str:
    return f"{settings.KAVACH_BASE_URL}{reverse(name)}"
