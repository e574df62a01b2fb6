"""The agent API as MCP tools, at /mcp.

It is a Django view, so host checks, request ids and logging are those of every other route.
"""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from kavach_site.api.errors import error_response
from kavach_site.api.requests import AgentKey, check_values
from kavach_site.oauth.discovery import ACCESS_PREFIX, challenge
from kernel.errors import KavachError
from kernel.models import Agent
from kernel.services.connections import connection_authenticate


class KeyOrAppToken(AgentKey):
    def agent_of(self, token: str) -> Agent:
        if token.startswith(f"{ACCESS_PREFIX}_"):
            return connection_authenticate(token)
        return super().agent_of(token)


@csrf_exempt
def endpoint(request: HttpRequest) -> HttpResponse:
    try:
        agent = KeyOrAppToken().require(request)
        check_values(request.body.decode(errors="replace"))
    except KavachError as error:
        response = error_response(error)
        if error.status == 401:
            response["WWW-Authenticate"] = challenge(had_token="Authorization" in request.headers)
        return response
    from kavach_site.mcp.server import serve  # the SDK takes a second to import

    return serve(request, agent)
