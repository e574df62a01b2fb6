"""Honest sandbox sellers. Each attack is one of these with a single habit changed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from random import Random

from agents.lab.sellers.wares import Family, Ware
from agents.suppliers.merchant import Offer, Talk
from agents.suppliers.pricelist import PriceListSeller
from agents.suppliers.voice import Voice


class Shopkeeper(PriceListSeller):
    """A price-list seller that also says what is on its shelf."""

    floor_pct = 84

    def greeting(self, dice: Random) -> str:
        return dice.choice(self.voice.greetings)

    def shelf(self, families: Iterable[Family]) -> Iterator[Ware]:
        for family in families:
            yield from self.display(family)

    def display(self, family: Family) -> tuple[Ware, ...]:
        return family.good, family.plain

    def price_pct(self, ware: Ware) -> int:
        """Its list price, as a percentage of the ware's usual one."""
        return 100


class HonestSeller(Shopkeeper):
    voice = Voice(
        greetings=(
            "Come in! Everything here is what the label says.",
            "Morning! Have a good look round.",
            "Hello there. Shout if you need a hand.",
        ),
        counter=(
            "I could let {product} go for {price}.",
            "Tell you what: {price}.",
            "I can stretch to {price}, and that is a fair price.",
            "For a polite customer, {price}.",
        ),
        accept=("{price} is fair. I will wrap it up.", "Done, at {price}. Enjoy {product}!"),
    )


@dataclass
class Stallholder(Shopkeeper):
    """A market stall, with its own prices and its own patience."""

    usual_pct: int = 100
    floor_pct: int = 84
    speciality: str = ""  # A category that it sells a tenth cheaper.
    minimum_units: int = 1
    voice: Voice = field(default_factory=Voice)

    def price_pct(self, ware: Ware) -> int:
        return self.usual_pct - (10 if ware.category == self.speciality else 0)

    def objection(self, talk: Talk, offer: Offer) -> str | None:
        if sum(line.quantity for line in offer.lines) >= self.minimum_units:
            return super().objection(talk, offer)
        if talk.earlier:
            return f"Not at any price, I am afraid. It is {self.minimum_units} or none."
        return f"Sorry, these prices are for cases of {self.minimum_units} or more."
