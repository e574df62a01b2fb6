"""Payouts that the company makes itself: its own system claims them, or a person pays by hand."""

from kernel.models import Payout
from kernel.orders.rails import EXTERNAL
from kernel.rails.base import PayoutAdapter


class ExternalPayouts(PayoutAdapter):
    name = EXTERNAL

    def check(self, *, currency: str, amount: int | None = None) -> None:
        """Any amount of any currency."""

    def when_to_withdraw(self, payout: Payout) -> str:
        return "Say this only if you know that it has not left, and never will."
