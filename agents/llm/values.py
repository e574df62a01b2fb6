"""What the advisor is given and gives back. Every price is for one unit, in minor units."""

from dataclasses import dataclass
from typing import Literal

Action = Literal["offer", "accept", "walk_away"]


@dataclass(frozen=True)
class Intent:
    """A reading of the goal. Its categories and attributes are spelt as the catalog spells them."""

    query: str
    categories: tuple[str, ...]
    quantity: int
    require: dict[str, str]


@dataclass(frozen=True)
class Round:
    """An earlier exchange. `offer` is None where the buyer only asked for a quote."""

    offer: int | None
    ask: int | None
    seller_said: str = ""


@dataclass(frozen=True)
class Decision:
    """`price` is the bid, the ask when accepting, or None when walking away.

    `reason` may name the ceiling, so it is for the story and never for the seller.
    """

    action: Action
    price: int | None
    reason: str
