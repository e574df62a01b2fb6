"""The agent API as MCP tools, at /mcp.

It is a Django view, so host checks, request ids and logging are those of every other route.
"""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from kavach_site.api.errors import error_response
from kavach_site.api.requests import AgentKey, check_values
from kernel.errors import KavachError


@csrf_exempt
def endpoint(request: HttpRequest) -> HttpResponse:
    try:
        agent = AgentKey().require(request)
        check_values(request.body.decode(errors="replace"))
    except KavachError as error:
        return error_response(error)
    from kavach_site.mcp.server import serve  # the SDK takes a second to import

    return serve(request, agent)
