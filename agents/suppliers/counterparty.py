"""A seller as the relay sees it. The kernel checks a hosted one's tokens like a remote one's."""

from typing import Protocol

from pydantic import BaseModel

from kernel.models import Exchange
from kernel.services.bills import BillRequest


class SellerError(Exception):
    """No answer came. The sentence reaches the buyer unscreened, so it never quotes the seller."""


class SignedAnswer(BaseModel):
    counter: str
    quote: str | None = None


class Counterparty(Protocol):
    def answer(self, exchange: Exchange) -> SignedAnswer:
        """The seller's tokens in reply to the exchange's offer."""

    def bill(self, request: BillRequest) -> str:
        """The seller's token for what it asks at checkout."""
