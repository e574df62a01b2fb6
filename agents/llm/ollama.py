"""A local model, through Ollama's client. Imported only when it is the chosen backend."""

from functools import cache

import httpx
import ollama

from agents.llm.backend import CUT_OFF, Completion, Prompt, status_error
from agents.llm.errors import SetupError, TransportError, UnreachableError
from agents.llm.usage import Usage

CONTEXT_TOKENS = 4_096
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
        messages = [
            {"role": "system", "content": prompt.instructions},
            *prompt.example_turns(),
            {"role": "user", "content": prompt.data},
        ]
        try:
            with self._client(timeout) as client:
                reply = client.chat(self.model, messages, format=prompt.schema, options=_OPTIONS)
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
    # Ollama cuts a long prompt without saying so, and the instructions may be what it drops.
    if usage.input_tokens >= CONTEXT_TOKENS:
        return "the prompt did not fit its context"
    return None if done_reason in ("stop", None) else CUT_OFF
