"""Claude, through the `anthropic` SDK. Imported only when it is the chosen backend."""

import re
from functools import cache
from typing import Any

import anthropic
from pydantic import AnyHttpUrl, BaseModel, NonNegativeInt, ValidationError

from agents.llm.backend import CUT_OFF, Completion, Prompt, status_error
from agents.llm.errors import SetupError, TransportError, UnreachableError
from agents.llm.prices import cost_microdollars
from agents.llm.usage import Usage

# Thinking counts against this, so it is far more than any reply needs.
MAX_TOKENS = 2_048
_TAKES_EFFORT = ("claude-haiku-5",)
_FAULTS = {
    "end_turn": None,
    "refusal": "it refused to answer",
    "max_tokens": CUT_OFF,
    "model_context_window_exceeded": CUT_OFF,
}
_HINTS = {
    401: "check ANTHROPIC_API_KEY",
    402: "check the account's billing",
    403: "check what ANTHROPIC_API_KEY may use",
    404: "check KAVACH_MODEL and ANTHROPIC_BASE_URL",
}


class _Block(BaseModel):
    type: str
    text: str = ""


class _Tokens(BaseModel):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_read_input_tokens: NonNegativeInt | None = None
    cache_creation_input_tokens: NonNegativeInt | None = None


class _Message(BaseModel):
    """The SDK validates no reply: a proxy's HTML page comes back from it as a string."""

    content: list[_Block]
    stop_reason: str
    usage: _Tokens


@cache
def _client(api_key: str, base_url: str | None) -> anthropic.Anthropic:
    # The SDK's retries obey `retry-after` without a cap, which no time budget survives.
    return anthropic.Anthropic(api_key=api_key, base_url=base_url, max_retries=0)


class ClaudeBackend:
    name = "anthropic"
    timeout = 30.0
    spare_attributes = 40

    def __init__(self, *, model: str, api_key: str, base_url: str | None = None) -> None:
        if not re.fullmatch(r"[!-~]+", api_key):
            raise SetupError("ANTHROPIC_API_KEY holds a space or a character that no key has")
        if base_url and not _is_url(base_url):
            raise SetupError("ANTHROPIC_BASE_URL is not an http or https address")
        self.model = model
        self._client = _client(api_key, base_url)

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        try:
            reply = self._client.messages.create(**self._request(prompt), timeout=timeout)
            message = _Message.model_validate(reply, from_attributes=True)
        except anthropic.APITimeoutError as error:
            raise TransportError("Claude timed out") from error
        except anthropic.APIConnectionError as error:
            raise UnreachableError("Claude could not be reached") from error
        except anthropic.APIStatusError as error:
            raise status_error(error.status_code, service="Claude", hints=_HINTS) from error
        except (anthropic.APIError, ValueError) as error:
            raise TransportError("what came back was not a reply from Claude") from error
        return Completion(
            text="".join(block.text for block in message.content if block.type == "text"),
            usage=self._usage(message.usage),
            fault=_FAULTS.get(message.stop_reason, "it stopped before it had answered"),
        )

    def _request(self, prompt: Prompt) -> dict[str, Any]:
        output: dict[str, Any] = {
            "format": {"type": "json_schema", "schema": anthropic.transform_schema(prompt.schema)}
        }
        if self.model.startswith(_TAKES_EFFORT):
            output["effort"] = "low"
        turns = prompt.example_turns()
        if turns:
            turns[-1]["content"] = _cached(turns[-1]["content"])
        return {
            "model": self.model,
            "max_tokens": MAX_TOKENS,
            "system": _cached(prompt.instructions),
            "messages": [*turns, {"role": "user", "content": prompt.data}],
            "output_config": output,
        }

    def _usage(self, tokens: _Tokens) -> Usage:
        usage = Usage(
            input_tokens=tokens.input_tokens,
            output_tokens=tokens.output_tokens,
            cache_read_tokens=tokens.cache_read_input_tokens or 0,
            cache_write_tokens=tokens.cache_creation_input_tokens or 0,
        )
        return usage + Usage(cost_microdollars=cost_microdollars(self.model, usage))


def _cached(text: str) -> list[dict[str, Any]]:
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]


def _is_url(text: str) -> bool:
    try:
        AnyHttpUrl(text)
    except ValidationError:
        return False
    return True
