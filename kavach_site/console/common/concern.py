"""What "Needs attention" lists. `concerns.KINDS` has every kind."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from kernel.access import Actor, Role


@dataclass(frozen=True)
class Concern:
    title: str
    detail: str
    since: datetime
    # Each action's label, by its name.
    actions: dict[str, str]
    url: str = ""
    sandbox: bool = False
    # Who may take its actions.
    role: Role = Role.OPERATOR


@dataclass(frozen=True)
class Kind:
    heading: str
    rows: Callable[[], QuerySet[Any]]
    describe: Callable[[Any], Concern]
    # Takes the actor, the row, the action's name and a reason. Returns what was done.
    act: Callable[[Actor, Any, str, str], str] | None = None
    # Whether the action takes a reason.
    asks_why: bool = True
