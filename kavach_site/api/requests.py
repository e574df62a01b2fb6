"""Reading a request: who sent it, its JSON, its idempotency key, and how long it will wait."""

import re
import time
from collections.abc import Callable
from contextvars import copy_context
from typing import Any, TypeVar

from django.http import HttpRequest
from ninja.parser import Parser
from ninja.security import HttpBearer
from pydantic_core import from_json

from kavach_site.api.throttle import request_count
from kavach_site.serving.waiting import POLL_SECONDS, current_wait, has_waited
from kernel.errors import InvalidError, KavachError
from kernel.formats.json_size import has_more_values
from kernel.models import Agent
from kernel.services.agents import agent_authenticate

T = TypeVar("T")

MAX_WAIT_SECONDS = 30
MAX_VALUES = 5_000  # the largest order holds some 700
REPLAYED = {"Idempotent-Replayed": "true"}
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
        agent = self.agent_of(token)
        if not has_waited():
            request_count(agent.key_hash or "")
        return agent

    def agent_of(self, token: str) -> Agent:
        return agent_authenticate(token)

    def require(self, request: HttpRequest) -> Agent:
        """For a view outside Ninja. A missing key is refused like a wrong one."""
        return self(request) or self.authenticate(request, "")


class StrictJsonParser(Parser):
    """Refuses what Python's own parser lets by: NaN, broken Unicode and nesting past 200 levels."""

    def parse_body(self, request: HttpRequest) -> Any:
        body = from_json(request.body, allow_inf_nan=False)
        check_values(request.body.decode(), _largest_field(body))
        return body


def check_values(text: str, param: str | None = None) -> None:
    """Call it before validating, which describes every fault though only the first is told."""
    if has_more_values(text, than=MAX_VALUES):
        message = f"{param or 'The request'} holds too much; send at most {MAX_VALUES:,} values."
        raise InvalidError("too_many_values", message, param)


def _largest_field(body: Any) -> str | None:
    fields = body.items() if isinstance(body, dict) else ()
    sizes = ((len(value), name[:200]) for name, value in fields if isinstance(value, list | dict))
    return max(sizes, default=(0, None))[1]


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
    """Read again until the value is ready or time is up, whichever process changes it.

    The server runs a request that waited a second time, so its view must be safe to repeat.
    """
    deadline = time.monotonic() + min(seconds, MAX_WAIT_SECONDS)
    wait = current_wait.get()
    value = read()
    if wait is None:  # Django's test client, which has only this thread to wait on
        while not until(value) and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(POLL_SECONDS, left))
            value = read()
    elif seconds and not wait.over and not until(value):
        context = copy_context()  # with the request's id, for what a read may record
        wait.ready, wait.deadline = lambda: until(context.run(read)), deadline
    return value
