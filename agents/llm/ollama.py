"""A local model, through Ollama's client. Imported only when it is the chosen backend."""

from functools import cache

import httpx
import ollama

from agents.llm.backend import CUT_OFF, Completion, Prompt, status_error
from agents.llm.errors import SetupError, TransportError, UnreachableError
from agents.llm.fitting import fitted
from agents.llm.usage import Usage

CONTEXT_TOKENS = 4_096
# A token is at least a byte. This leaves 1,296 for the instructions, examples and reply.
MAX_DATA_BYTES = 2_800
# A cut prompt is reported as filling the context or, from Ollama 0.30.11, as about half of it.
_HALF_CONTEXT = range(CONTEXT_TOKENS // 2, CONTEXT_TOKENS // 2 + 8)
_TOO_LONG = "the prompt did not fit its context"
_OPTIONS = {"temperature": 0, "seed": 1, "num_predict": 160, "num_ctx": CONTEXT_TOKENS}
_HINTS = {
    401: "check OLLAMA_API_KEY",
    404: "check KAVACH_MODEL, and fetch that model with `ollama pull`",
}

# The client takes its timeout when it is built, so each call builds one; this is the slow part.
_tls_context = cache(httpx.create_ssl_context)


class OllamaBackend:
    name = "ollama"
    # The first call also loads the model.
    timeout = 120.0
    # A small model requires whatever attribute it is shown.
    spare_attributes = 0

    def __init__(self, *, model: str, host: str | None = None) -> None:
        self.model = model
        self._host = host

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        # Ollama cuts a long prompt without saying so, and the instructions are what it drops.
        data = fitted(prompt.data, MAX_DATA_BYTES)
        if data is None:
            return Completion("", Usage(), _TOO_LONG)
        messages = [
            {"role": "system", "content": prompt.instructions},
            *prompt.example_turns(),
            {"role": "user", "content": data},
        ]
        try:
            with self._client(timeout) as client:
                reply = client.chat(
                    self.model, messages, format=prompt.schema, options=_OPTIONS, think=False
                )
        except httpx.TimeoutException as error:
            raise TransportError("Ollama timed out") from error
        except (ConnectionError, httpx.HTTPError) as error:
            raise UnreachableError("Ollama could not be reached at OLLAMA_HOST") from error
        except ollama.ResponseError as error:
            raise status_error(error.status_code, service="Ollama", hints=_HINTS) from error
        except (ValueError, TypeError, AttributeError) as error:
            raise TransportError("what came back was not a reply from Ollama") from error
        usage = Usage(
            input_tokens=reply.prompt_eval_count or 0, output_tokens=reply.eval_count or 0
        )
        return Completion(reply.message.content or "", usage, _fault(reply.done_reason, usage))

    def _client(self, timeout: float) -> ollama.Client:
        try:
            return ollama.Client(self._host, timeout=timeout, verify=_tls_context())
        except (ValueError, httpx.InvalidURL) as error:
            raise SetupError("OLLAMA_HOST is not an address") from error


def _fault(done_reason: str | None, usage: Usage) -> str | None:
    if usage.input_tokens >= CONTEXT_TOKENS or usage.input_tokens in _HALF_CONTEXT:
        return _TOO_LONG
    return None if done_reason in ("stop", None) else CUT_OFF
