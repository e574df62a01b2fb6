from typing import Any

from channels.security.websocket import WebsocketDenier
from django.urls import path, re_path

from approvals.live.socket import InboxSocket

_inbox: Any = InboxSocket.as_asgi()
_nothing: Any = WebsocketDenier.as_asgi()

websocket_urlpatterns: list[Any] = [path("ws/inbox/", _inbox), re_path("", _nothing)]
