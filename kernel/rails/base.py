from abc import ABC, abstractmethod
from typing import Any, ClassVar

from kernel.models import Order


class OutsideRail(ABC):
    """A payment service. Only `collect` and `refund` may use the network, and never for an
    order that the kernel has not allowed."""

    name: ClassVar[str]

    @abstractmethod
    def check(self, *, currency: str, amount: int | None = None) -> None:
        """Raise a `KavachError` if the rail could not take this. Called before anything is held."""

    @abstractmethod
    def collect(self, order_id: str) -> None:
        """Start paying an order that has been committed as AUTHORIZED. Safe to repeat."""

    @abstractmethod
    def payment(self, order: Order) -> dict[str, Any] | None:
        """What the payer needs, once there is something to pay."""

    @abstractmethod
    def refund(self, refund_id: str) -> None:
        """Send back a refund that has been committed as pending. Safe to repeat."""
