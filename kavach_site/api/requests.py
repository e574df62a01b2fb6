"""Reading a request: who sent it, its JSON, its idempotency key, and how long it will wait."""

import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

from django.db import connection
from django.http import HttpRequest
from ninja.parser import Parser
from ninja.security import HttpBearer
from pydantic_core import from_json

from kavach_site.api.throttle import request_count
from kernel.errors import KavachError
from kernel.models import Agent
from kernel.services.agents import agent_authenticate

T = TypeVar("T")

MAX_WAIT_SECONDS = 30
REPLAYED = {"Idempotent-Replayed": "true"}
_POLL_SECONDS = 0.2
KEY_PATTERN = r"^[ -~]{1,255}$"

# For `openapi_extra`. Ninja would answer a missing header with 422, and the contract says 400.
NEEDS_IDEMPOTENCY_KEY: dict[str, Any] = {
    "parameters": [
        {
            "in": "header",
            "name": "Idempotency-Key",
            "required": True,
            "description": "Choose and save it before the first attempt; retry with the same one.",
            "schema": {"type": "string", "pattern": KEY_PATTERN},
        }
    ]
}


class AgentRequest(HttpRequest):
    auth: Agent


class AgentKey(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Agent:
        agent = agent_authenticate(token)
        request_count(agent.key_hash or "")
        return agent

    def require(self, request: HttpRequest) -> Agent:
        """For a view outside Ninja. A missing key is refused like a wrong one."""
        return self(request) or self.authenticate(request, "")


class StrictJsonParser(Parser):
    """Refuses what Python's own parser lets by: NaN, broken Unicode and nesting past 200 levels."""

    def parse_body(self, request: HttpRequest) -> Any:
        return from_json(request.body, allow_inf_nan=False)


def idempotency_key(request: HttpRequest) -> str:
    return check_idempotency_key(request.headers.get("Idempotency-Key", ""))


def check_idempotency_key(key: str) -> str:
    if not re.fullmatch(KEY_PATTERN, key):
        raise KavachError(
            "invalid_idempotency_key" if key else "missing_idempotency_key",
            "Send an Idempotency-Key of 1 to 255 ASCII characters, the same on every retry.",
            "Idempotency-Key",
        )
    return key


def long_poll(read: Callable[[], T], *, until: Callable[[T], bool], seconds: float) -> T:
    """Read again until the value is ready or time is up, whichever process changes it."""
    deadline = time.monotonic() + min(seconds, MAX_WAIT_SECONDS)
    while not until(value := read()) and (left := deadline - time.monotonic()) > 0:
        if connection.vendor == "postgresql" and not connection.in_atomic_block:
            connection.close()  # back to the pool, so that waiting costs others nothing
        time.sleep(min(_POLL_SECONDS, left))
    return value
