"""The one thing asked of a model service: JSON in a given shape."""

from dataclasses import dataclass
from typing import Any, Protocol

from agents.llm.errors import SetupError, TransportError
from agents.llm.usage import Usage

CUT_OFF = "its reply was cut off"


@dataclass(frozen=True)
class Prompt:
    """`instructions`, `examples` and `schema` never vary for a task. All that does is `data`."""

    instructions: str
    examples: tuple[tuple[str, str], ...]
    schema: dict[str, Any]
    data: str

    def example_turns(self) -> list[dict[str, Any]]:
        return [
            {"role": role, "content": text}
            for example in self.examples
            for role, text in zip(("user", "assistant"), example, strict=True)
        ]


@dataclass(frozen=True)
class Completion:
    """A reply is paid for even when it has a `fault`, which says why `text` is not to be used."""

    text: str
    usage: Usage
    fault: str | None = None


class Backend(Protocol):
    name: str
    model: str
    timeout: float
    # How many attributes to show beyond those that a goal mentions.
    spare_attributes: int

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        """Make one attempt. Raises `TransportError` when no reply comes."""
        ...


def status_error(status: int, *, service: str, hints: dict[int, str]) -> TransportError:
    """The service's own words are left out: warnings are shown to agents."""
    if status in hints:
        return SetupError(f"{service} answered HTTP {status}; {hints[status]}")
    return TransportError(f"{service} answered HTTP {status}")
