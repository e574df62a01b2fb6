"""The official SDK's stateless HTTP transport, run for the length of one request."""

import asyncio
import json
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import ValidationError
from starlette.requests import Request

from kavach_site.api.errors import as_kavach_error
from kavach_site.api.requests import check_values
from kavach_site.mcp.arguments import restore
from kavach_site.mcp.replies import Reply, error_reply
from kavach_site.mcp.shapes import output_schema
from kavach_site.mcp.tools import INSTRUCTIONS, TOOLS, Tool
from kernel.errors import KavachError
from kernel.models import Agent

Context = ServerRequestContext[Any, Request]


def _described(name: str, tool: type[Tool]) -> types.Tool:
    schema = tool.model_json_schema()
    return types.Tool(
        name=name,
        description=" ".join(schema.pop("description").split()),
        input_schema=schema,
        output_schema=output_schema(tool.shape),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect == "reads",
            destructive_hint=tool.effect == "commits",
            idempotent_hint=tool.effect != "adds",
        ),
    )


_LISTING = {name: _described(name, tool) for name, tool in TOOLS.items()}


async def _list_tools(context: Context, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=list(_LISTING.values()))


async def _call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    if params.name not in TOOLS or context.request is None:
        raise MCPError(types.INVALID_PARAMS, f"The tools are {', '.join(TOOLS)}.")
    # Back on the request's own thread, which has its database connection.
    reply = await sync_to_async(_run)(
        params.name, params.arguments or {}, context.request.scope["agent"]
    )
    text = json.dumps(reply.body, ensure_ascii=False, separators=(",", ":"))
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=reply.body, is_error=reply.failed
    )


def _run(name: str, arguments: dict[str, Any], agent: Agent) -> Reply:
    try:
        arguments = restore(arguments, _LISTING[name].input_schema)
        check_values(json.dumps(arguments))  # a list may have come as text
        return TOOLS[name].model_validate(arguments).run(agent)
    except (KavachError, ValidationError, OperationalError, InterfaceError) as error:
        return error_reply(as_kavach_error(error))


_SERVER: Server[Any] = Server(
    "kavach",
    version="1",
    instructions=INSTRUCTIONS,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)


@async_to_sync
async def serve(request: HttpRequest, agent: Agent) -> HttpResponse:
    response = HttpResponse()
    unread = [{"type": "http.request", "body": request.body}]

    async def receive() -> dict[str, Any]:
        return unread.pop() if unread else await asyncio.Future()

    async def send(message: Any) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            response[name.decode()] = value.decode("latin-1")
        response.write(message.get("body", b""))

    headers = [(k.lower().encode(), v.encode("latin-1")) for k, v in request.headers.items()]
    scope = {"type": "http", "method": request.method, "path": request.path, "headers": headers}
    security = TransportSecuritySettings(
        validate_host=False,  # Django has, against ALLOWED_HOSTS
        allowed_origins=[settings.KAVACH_BASE_URL],
    )
    transport = StreamableHTTPSessionManager(
        _SERVER, stateless=True, json_response=True, security_settings=security
    )
    async with transport.run():
        await transport.handle_request(
            {**scope, "query_string": b"", "agent": agent}, receive, send
        )
    return response
