"""The port through which an order's money leaves Kavach. `kernel.rails` has the adapters.

Orders commit what is to happen, as rows. A rail then makes it happen, and reports back through an
`OrderChange`.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from django.db import transaction

from kernel.errors import InvalidError
from kernel.models import Order

# The rail that is no rail: the kernel's own transaction is the payment.
WALLET_RAIL = "wallet"


class Rail(ABC):
    name: ClassVar[str]

    @abstractmethod
    def check(self, *, currency: str, amount: int | None = None) -> None:
        """Raise a `KavachError` if it could not move this. Never uses the network."""

    @abstractmethod
    def send(self, order_id: str) -> None:
        """Ask the service for whatever the order's rows call for, such as a payment or a refund.

        Called outside any transaction, and safe to repeat.
        """

    def instructions(self, order: Order) -> dict[str, Any] | None:
        """What the agent must do to have an authorized order paid, if anything."""
        return None

    def send_on_commit(self, order_id: str) -> None:
        # Not a `partial`: Django logs a failed robust callback by its `__qualname__`.
        transaction.on_commit(lambda: self.send(order_id), robust=True)


_rails: dict[str, Rail] = {}


def rail_register(rail: Rail) -> None:
    _rails[rail.name] = rail


def rail_names() -> list[str]:
    return [WALLET_RAIL, *_rails]


def outside_rail(name: str) -> Rail | None:
    """The service behind a wallet's rail, or None where the wallet itself pays."""
    if name not in rail_names():
        raise InvalidError(
            "unknown_rail", f"The rail must be one of: {', '.join(rail_names())}.", "rail"
        )
    return _rails.get(name)
