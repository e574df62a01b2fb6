"""Two-person control, enforced where no change can get round it: as its event is written."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from kernel.access import Actor
from kernel.audit.covered import RULES, Act, effect_of, is_covered
from kernel.errors import ForbiddenError
from kernel.formats.events import canonical
from kernel.models import Control, Effect, Installation
from kernel.signals import changed_alone
from kernel.store import locks


class SecondPersonError(ForbiddenError):
    def __init__(self) -> None:
        message = "Two-person control is on, and no second owner has confirmed this change."
        super().__init__("second_person_required", message)


@dataclass
class Trial:
    """A call that its caller rolls back unless these are the effects that two people agreed on."""

    # What each covered event is to say of its second person.
    stamp: Mapping[str, str]
    effects: list[Effect] = field(default_factory=list)
    # The chain and number of each covered event.
    events: list[tuple[str, int]] = field(default_factory=list)


_trial: ContextVar[Trial | None] = ContextVar("trial", default=None)


def two_person_on() -> bool:
    return Control.is_on(Control.Name.TWO_PERSON)


@contextmanager
def trial(**stamp: str) -> Iterator[Trial]:
    running = Trial(stamp)
    token = _trial.set(running)
    try:
        yield running
    finally:
        _trial.reset(token)


def admit(
    chain: str, seq: int, action: str, actor: Actor, data: Mapping[str, object]
) -> Mapping[str, str]:
    """Let an event be written, and return what it must also say."""
    if action not in RULES:
        return {}
    act = Act(chain, action, actor.name, json.loads(canonical(data)))
    if not is_covered(act):
        return {}
    if running := _trial.get():
        running.effects.append(effect_of(act))
        running.events.append((chain, seq))
        return running.stamp
    locks.lock(Installation, 1)  # so this is wholly before the control comes on, or after
    if act.by_a_person and two_person_on():
        raise SecondPersonError
    changed_alone.send(Effect, effect=effect_of(act), actor=actor)
    return {}
