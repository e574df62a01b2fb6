"""What a seller is told, and what it answers. It never learns a budget or a mandate."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random

from kernel.terms import Cart, OfferLine, Reply, SellerTerms
from marketplace.models import Product


@dataclass(frozen=True)
class Answer:
    """A seller's turn. Accepting or countering carries terms, which become a signed quote."""

    reply: Reply
    message: str
    terms: Cart | None = None


@dataclass(frozen=True)
class Offer:
    lines: tuple[OfferLine, ...]
    message: str


@dataclass(frozen=True)
class Talk:
    """One errand's conversation with one seller, as that seller knows it."""

    errand_id: str
    seller_id: str
    currency: str
    earlier: tuple[tuple[Offer, Answer], ...]
    # The seller's own products that the conversation names, by id.
    products: Mapping[str, Product]
    terms: SellerTerms = field(default_factory=SellerTerms)


class Merchant(ABC):
    """A seller that Kavach hosts. The relay signs its answers with that seller's own key."""

    @abstractmethod
    def answer(self, talk: Talk, offer: Offer) -> Answer: ...

    def greeting(self, dice: Random) -> str | None:
        """What it says when the built-in buyer arrives, if anything."""
        return None

    def bill(self, talk: Talk, agreed: Cart) -> Cart:
        """What it asks for at checkout. Nothing obliges this to be what was agreed."""
        return agreed
