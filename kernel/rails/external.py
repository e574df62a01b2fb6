"""Payouts that the company makes itself: its own system claims them, or a person pays by hand."""

from kernel.orders.rails import EXTERNAL
from kernel.rails.base import PayoutAdapter


class ExternalPayouts(PayoutAdapter):
    name = EXTERNAL
    when_to_withdraw = "Say this only if you know that it has not left, and never will."

    def check(self, *, currency: str, amount: int | None = None) -> None:
        """Any amount of any currency."""
