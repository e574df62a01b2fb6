"""Log lines that carry the request's id and no secret."""

import logging
import re
import time
from collections.abc import Iterable
from typing import Any

from pythonjsonlogger import core, json

from kernel.tracing import request_id

_SECRET_SHAPES = (
    r"(?<=Bearer )[\w.~+/=-]{8,}",
    r"(?<=/supplier/)[0-9a-f]{20,}",
    r"(?<=://)[^/@\s:\"]*:[^/@\s\"]+(?=@)",  # the user and password in a URL
)
_SHORTEST_SECRET = 6  # hiding a shorter one would hide parts of ordinary words
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class _Discreet(logging.Formatter):
    converter = staticmethod(time.gmtime)
    default_time_format = "%Y-%m-%dT%H:%M:%S"
    default_msec_format = "%s.%03dZ"

    def __init__(self, *args: Any, secrets: Iterable[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        values = (re.escape(secret) for secret in secrets if len(secret) >= _SHORTEST_SECRET)
        self._secret = re.compile("|".join([*_SECRET_SHAPES, *values]))

    def format(self, record: logging.LogRecord) -> str:
        record.request_id = request_id.get() or "-"
        return self._secret.sub("[hidden]", super().format(record))


class TextFormatter(_Discreet):
    def __init__(self, *, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(request_id)s %(message)s", secrets=secrets)

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        """Quoted text can neither forge a line nor drive the terminal."""
        return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], super().formatMessage(record))

    def formatException(self, ei: Any) -> str:  # noqa: N802
        lines = super().formatException(ei).split("\n")
        return "\n".join("  " + _CONTROLS.sub("", line) for line in lines)


class JsonFormatter(_Discreet, json.JsonFormatter):
    def __init__(self, *, secrets: Iterable[str]) -> None:
        super().__init__(
            ["asctime", "levelname", "name", "request_id", "message"],
            rename_fields={"asctime": "time", "levelname": "level", "name": "logger"},
            # Django attaches the request, query and all, and Celery a task's arguments.
            reserved_attrs=[*core.RESERVED_ATTRS, "color_message", "data", "request"],
            secrets=secrets,
        )
