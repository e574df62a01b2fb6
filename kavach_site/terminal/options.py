"""Options that several commands share."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from inspect import signature
from typing import Annotated, Any

import typer

LoggedReason = Annotated[str, typer.Option(metavar="TEXT", help="For the audit log.")]


class Switch(StrEnum):
    ON = "on"
    OFF = "off"


def spread_options(method: Callable[..., None]) -> Callable[..., None]:
    """The method's `options` is a dataclass, and each field becomes an option of the command."""
    own = signature(method)
    group = own.parameters["options"].annotation
    shared = signature(group).parameters

    @wraps(method)
    def gathering(*args: Any, **given: Any) -> None:
        options = group(**{name: given.pop(name) for name in shared if name in given})
        method(*args, options=options, **given)

    parameters = list(own.parameters.values())
    at = list(own.parameters).index("options")
    parameters[at : at + 1] = shared.values()
    vars(gathering)["__signature__"] = own.replace(parameters=parameters)
    return gathering
