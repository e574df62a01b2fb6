"""What the sweep and the operators need of a rail, beyond what orders do."""

from abc import abstractmethod
from typing import ClassVar

from kernel.orders.rails import PayoutRail, Rail
from kernel.rails.incidents import Remedies


class Adapter(Rail):
    remedies: ClassVar[Remedies] = Remedies()

    @abstractmethod
    def reconcile(self, order_id: str) -> Exception | None:
        """Bring one order into line with the service. Returns what prevented that, if anything."""

    @abstractmethod
    def sweep(self) -> None:
        """Reconcile those of its own orders that are due. This alone must bring each to its end."""


class PayoutAdapter(PayoutRail):
    """As it stands, a method in which somebody comes for each payout and brings its result."""

    def send(self, order_id: str) -> None:
        pass

    def sweep(self) -> None:
        """Send what is due and ask after what was sent, where the method can."""
