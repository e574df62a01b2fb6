"""Everything that `kavach serve` answers."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kavach_site.settings")
django.setup()

from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402

from approvals.routing import websocket_urlpatterns  # noqa: E402
from kavach_site.serving.http import Receive, Scope, Send, ThreadedHandler, limit_bodies  # noqa: E402

pages = ThreadedHandler()


async def http(scope: Scope, receive: Receive, send: Send) -> None:
    """An ASGI app that stands beside Django, such as /mcp, is chosen here by its path."""
    await pages(scope, receive, send)


async def lifespan(scope: Scope, receive: Receive, send: Send) -> None:
    for stage in ("startup", "shutdown"):
        await receive()
        await send({"type": f"lifespan.{stage}.complete"})


application = ProtocolTypeRouter(
    {
        "http": limit_bodies(http),
        "websocket": AuthMiddlewareStack(URLRouter(websocket_urlpatterns)),
        "lifespan": lifespan,
    }
)
