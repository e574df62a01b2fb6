"""A chain's events, read back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ValidationError

from kernel.formats.events import FORMAT_VERSION
from kernel.replay.dossier import Link
from kernel.replay.verdicts import UnverifiableError
from kernel.rules.verdicts import Decision
from kernel.rules.versions import VERSIONS, AnyFacts, AnyPolicy, Version
from kernel.terms import AddressRef

# The events that put terms to people.
TERMS_EVENTS = ("order.awaiting_approval", "order.terms_changed")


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
    def version(self) -> Version:
        number = self.event.data["rules_version"]
        if number not in VERSIONS:
            raise UnverifiableError(
                f"The decision in event {self.event.seq} was made under rules version "
                f"{number!r:.20}, which this Kavach does not know; use a newer one."
            )
        return VERSIONS[number]

    @cached_property
    def facts(self) -> AnyFacts:
        return self.version.facts.model_validate(self.event.data["facts"])

    @property
    def ship_to(self) -> AddressRef | None:
        return getattr(self.facts, "ship_to", None)  # version 1 had no addresses

    @property
    def kind(self) -> str:
        return getattr(self.facts.quote, "kind", "signed")  # as every quote of version 1 was

    @cached_property
    def policy(self) -> AnyPolicy:
        return self.version.policy.model_validate(self.event.data["policy"])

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
