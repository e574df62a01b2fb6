"""The web server."""

import errno
import gc
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import uvicorn
from django.conf import settings

from kernel.errors import UnavailableError

_PRIVATE_NETWORKS = "127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,::1,fc00::/7"
_REQUEST_GRACE_SECONDS = 3


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:  # the second for a name that cannot be encoded
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            sentence = f"Port {port} is in use; stop what is on it, or choose another with --port."
        else:
            sentence = f"Kavach cannot listen on {host}, port {port}: {error}."
        raise UnavailableError("cannot_listen", sentence) from None


class WebServer(uvicorn.Server):
    def __init__(self) -> None:
        config = uvicorn.Config(
            "kavach_site.asgi:application",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=settings.KAVACH_TLS_PROXY,
            forwarded_allow_ips=_PRIVATE_NETWORKS,
            ws_max_size=settings.KAVACH_MAX_BODY,
            timeout_keep_alive=75,  # longer than a proxy keeps an idle connection
            timeout_graceful_shutdown=_REQUEST_GRACE_SECONDS,
        )
        config.load()
        import_module(settings.ROOT_URLCONF)  # now, or the first requests would wait for it
        if settings.STRIPE_SECRET_KEY:  # loading the SDK can take half of an authorization's time
            import_module("kernel.rails.stripe.gateway")
        gc.collect()
        gc.freeze()  # or each full collection would stall every request to walk all that code
        super().__init__(config)

    def stop(self) -> None:
        self.should_exit = True

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are left to `serve`, which has more than this server to stop."""
        yield
