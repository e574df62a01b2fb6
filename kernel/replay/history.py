"""A chain's events, read back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ValidationError

from kernel.formats.events import FORMAT_VERSION
from kernel.replay.dossier import Link
from kernel.replay.verdicts import UnverifiableError
from kernel.rules.decide import decide
from kernel.rules.facts import Facts
from kernel.rules.policy import Policy
from kernel.rules.verdicts import Decision

# Every version of the rules that has ever decided an order stays here.
RULES: dict[int, Callable[[Facts, Policy], Decision]] = {1: decide}


class Happened(BaseModel):
    """An event's body."""

    v: int
    chain: str
    seq: int
    at: int
    action: str
    actor: str
    via: str
    data: dict[str, Any]


@dataclass(frozen=True)
class Decided:
    """One run of the rules, as an `order.decided` event has it."""

    event: Happened

    @property
    def rules(self) -> Callable[[Facts, Policy], Decision]:
        version = self.event.data["rules_version"]
        if version not in RULES:
            raise UnverifiableError(
                f"The decision in event {self.event.seq} was made under rules version "
                f"{version!r:.20}, which this Kavach does not know; use a newer one."
            )
        return RULES[version]

    @cached_property
    def facts(self) -> Facts:
        _ = self.rules  # other rules may record other facts
        return Facts.model_validate(self.event.data["facts"])

    @cached_property
    def policy(self) -> Policy:
        return Policy.model_validate(self.event.data["policy"])

    @cached_property
    def decision(self) -> Decision:
        return Decision.model_validate(self.event.data["decision"])


class History:
    def __init__(self, links: Sequence[Link]) -> None:
        self._links = links

    @cached_property
    def events(self) -> list[Happened]:
        return [event_read(link.body) for link in self._links]

    def of(self, *actions: str) -> list[Happened]:
        return [event for event in self.events if event.action in actions]

    @cached_property
    def moves(self) -> list[Happened]:
        """The events that put an order in a state."""
        return [event for event in self.events if "state" in event.data]

    @cached_property
    def decisions(self) -> list[Decided]:
        if not (events := self.of("order.decided")):
            raise UnverifiableError("The order's events hold no decision.")
        return [Decided(event) for event in events]


def event_read(body: str) -> Happened:
    try:
        event = Happened.model_validate_json(body)
    except ValidationError:
        event = None
    if event is None or event.v != FORMAT_VERSION:
        raise UnverifiableError(
            f"One of the events is not in format {FORMAT_VERSION}, the one that this Kavach reads."
        )
    return event
