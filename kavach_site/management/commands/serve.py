from datetime import timedelta
from typing import Annotated

import typer
from django.conf import settings
from django.db import connection
from filelock import Timeout

from agents.lab.evals.records import evaluations_end_abandoned
from approvals.live import watch_outbox
from kavach_site.home import home_lock
from kavach_site.operations.latency import latency_keep_flushing
from kavach_site.serving.command import ProcessCommand
from kavach_site.serving.first_start import FIRST_USER, first_start
from kavach_site.serving.jobs import schedule_loop, worker_loops
from kavach_site.serving.threads import Background, Loop, leave, on_stop_signal
from kavach_site.serving.web import WebServer, listen
from kavach_site.settings.env import env
from kernel.tracing import request_id

_EVERY_ADDRESS = {"", "0.0.0.0", "::"}


def _loops() -> list[Loop]:
    if settings.REDIS_URL:
        return [latency_keep_flushing]
    return [latency_keep_flushing, *worker_loops(), schedule_loop, watch_outbox]


class Command(ProcessCommand):
    help = "Serve the API and the console. Without REDIS_URL it also runs the background jobs."

    def handle(
        self,
        host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
        port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes a free one.")] = 8080,
    ) -> None:
        listener = listen(host, port)
        self._be_the_only_server()
        self.refuse_unless_sound()
        address = self._adopt_address(host, listener.getsockname()[1])
        server, background = WebServer(), Background(_loops())

        def stop() -> None:
            server.stop()
            background.stop.set()

        on_stop_signal(stop)
        if not settings.REDIS_URL:  # no other process can be running one
            evaluations_end_abandoned(silent_for=timedelta(0))
        self._announce(address, password=first_start())
        connection.close()
        request_id.set("")
        background.start()
        server.run(sockets=[listener])
        stop()
        background.join()
        if connection.vendor == "sqlite":
            # Leaves everything in the one file that people copy.
            connection.cursor().execute("PRAGMA wal_checkpoint(PASSIVE)")
        leave()

    def _be_the_only_server(self) -> None:
        if settings.REDIS_URL:
            return
        self._lock = home_lock("serve")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            self.fail(
                f"Another `kavach serve` is using {settings.KAVACH_HOME}. Stop it, or set "
                "REDIS_URL so that several processes can hear one another."
            )

    def _adopt_address(self, host: str, port: int) -> str:
        """Unless the operator has named a public address, links point at this one."""
        name = "127.0.0.1" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        address = f"http://{name}:{port}"
        settings.ALLOWED_HOSTS.append(name)
        if "KAVACH_BASE_URL" not in env.model_fields_set:
            settings.KAVACH_BASE_URL = address
            settings.CSRF_TRUSTED_ORIGINS = [address]
        return address

    def _announce(self, address: str, *, password: str | None) -> None:
        public = settings.KAVACH_BASE_URL
        places = {
            "Console": f"{public}/admin/",
            "Inbox": f"{public}/inbox/",
            "Sandbox": f"{public}/demo/pay",
            "API": f"{public}/v1/docs",
            "Data": settings.KAVACH_HOME,
        }
        if password:
            places |= {"User": FIRST_USER, "Password": f"{password}  (shown only this once)"}
        self.say(*(f"{label:<10}{place}" for label, place in places.items()))
        self.say(f"Kavach is listening on {address} (Ctrl-C stops it)")
