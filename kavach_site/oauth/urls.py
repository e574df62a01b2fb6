from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from kavach_site.oauth import discovery


@csrf_exempt
@never_cache
@require_POST
def endpoint(request: HttpRequest, name: str) -> HttpResponse:
    from kavach_site.oauth.server import respond

    return respond(request, name)


app_name = "oauth"
urlpatterns = [
    path(".well-known/oauth-protected-resource", discovery.protected_resource),
    path(".well-known/oauth-protected-resource/mcp", discovery.protected_resource, name="resource"),
    path(".well-known/oauth-authorization-server", discovery.authorization_server),
    path("oauth/register", endpoint, {"name": "register"}, name="register"),
    path("oauth/token", endpoint, {"name": "token"}, name="token"),
    path("oauth/revoke", endpoint, {"name": "revoke"}, name="revoke"),
]
