"""Everything that `kavach serve` answers."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kavach_site.settings")
django.setup()

from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402

from approvals.routing import websocket_urlpatterns  # noqa: E402
from kavach_site.serving.http import ThreadedHandler, limit_bodies  # noqa: E402

application = ProtocolTypeRouter(
    {
        "http": limit_bodies(ThreadedHandler()),
        "websocket": AuthMiddlewareStack(URLRouter(websocket_urlpatterns)),
    }
)
