"""A call of a service, kept for later. It may hold a password or an account, so it is encrypted."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Model
from django.utils.module_loading import import_string
from pydantic import BaseModel

from kernel import lookup
from kernel.errors import ConflictError
from kernel.formats.events import canonical
from kernel.services.encryption import secret_decrypt, secret_encrypt


@dataclass(frozen=True)
class Call:
    service: Callable[..., Any]
    # All but the actor.
    arguments: Mapping[str, Any]

    def encrypt(self) -> str:
        """The same call gives the same text."""
        return secret_encrypt(canonical([_path(self.service), _dump(self.arguments)]))

    @classmethod
    def decrypt(cls, stored: str) -> "Call":
        """Only Kavach's key can have written the names that this imports."""
        if (text := secret_decrypt(stored)) is None:
            raise ConflictError("change_damaged", "Its record was altered. Tell an auditor.")
        service, arguments = json.loads(text)
        return cls(import_string(service), _load(arguments))


def _path(named: Any) -> str:
    return f"{named.__module__}.{named.__qualname__}"


def _dump(value: object) -> object:
    match value:
        case None | str() | int():
            return value
        case Model():
            return ["row", [_path(value._meta.model), value.pk]]
        case BaseModel():
            return ["record", [_path(type(value)), canonical(value)]]
        case timedelta():
            return ["seconds", value.total_seconds()]
        case date() | Decimal():
            return [type(value).__name__, str(value)]
        case Mapping():
            return ["mapping", {name: _dump(value[name]) for name in sorted(value)}]
        case Collection():
            return ["list", [_dump(each) for each in value]]
    raise TypeError(f"A change request cannot hold a {type(value).__name__}.")


def _load(dumped: Any) -> Any:
    match dumped:
        case ["row", [path, pk]]:
            return lookup.get(import_string(path).objects.all(), pk)
        case ["record", [path, text]]:
            return import_string(path).model_validate_json(text)
        case ["seconds", seconds]:
            return timedelta(seconds=seconds)
        case ["date", text]:
            return date.fromisoformat(text)
        case ["Decimal", text]:
            return Decimal(text)
        case ["mapping", members]:
            return {name: _load(each) for name, each in members.items()}
        case ["list", items]:
            return [_load(each) for each in items]
    return dumped
