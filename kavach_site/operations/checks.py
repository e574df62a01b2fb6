"""System checks. `serve`, `worker` and `beat` run them and will not start on an error."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core import checks
from django.db import connection

TAG = "kavach"
_SHORTEST_TOKEN = 16


@checks.register(TAG)
def settings_agree(**_: Any) -> Iterator[checks.CheckMessage]:
    if settings.KAVACH_TLS_PROXY and not settings.KAVACH_BASE_URL.startswith("https://"):
        yield checks.Error(
            "KAVACH_TLS_PROXY is on, but the public address is not an https one.",
            hint="Set KAVACH_BASE_URL to the proxy's address, such as https://kavach.example.com.",
            id="kavach.E001",
        )
    if settings.KAVACH_TLS_PROXY and settings.DEBUG:
        yield checks.Error(
            "KAVACH_DEBUG would show settings and source code to the public.",
            hint="Unset KAVACH_DEBUG.",
            id="kavach.E002",
        )
    if 0 < len(settings.KAVACH_METRICS_TOKEN) < _SHORTEST_TOKEN:
        yield checks.Warning(
            "KAVACH_METRICS_TOKEN is short enough to guess.",
            hint=f"Use {_SHORTEST_TOKEN} or more random characters.",
            id="kavach.W001",
        )
    mode = connection.settings_dict["OPTIONS"].get("transaction_mode")
    if connection.vendor == "sqlite" and mode != "IMMEDIATE":
        yield checks.Error(
            "SQLite does not take its write lock when a transaction begins.",
            hint="Set the database option transaction_mode to IMMEDIATE.",
            id="kavach.E003",
        )


@checks.register(TAG, deploy=True)
def processes_can_talk(**_: Any) -> Iterator[checks.CheckMessage]:
    if settings.DATABASE_URL and not settings.REDIS_URL:
        yield checks.Warning(
            "Jobs and inbox updates stay inside one process, so only one may serve this database.",
            hint="Set REDIS_URL, and run `kavach worker` and `kavach beat` beside `kavach serve`.",
            id="kavach.W002",
        )
