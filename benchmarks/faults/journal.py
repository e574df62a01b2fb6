"""What the clients were told, kept outside the system under test. Threads only append to it."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Sighting(NamedTuple):
    """An order as one reply showed it."""

    id: str
    key: str
    state: str
    total: int
    receipt: str
    codes: tuple[str, ...]


class Answer(NamedTuple):
    order_id: str
    by: str
    approved: bool


class Refund(NamedTuple):
    """Money that an operator or a shop gave back, or the price of goods that never came."""

    order_id: str
    amount: int
    missing_goods: bool = False


@dataclass
class Journal:
    sightings: list[Sighting] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    altered_carts: list[str] = field(default_factory=list)
    errand_budgets: dict[str, int] = field(default_factory=dict)
    refunds: list[Refund] = field(default_factory=list)
    # The keys of orders that were asked for and answered within one freeze of their wallet.
    placed_while_frozen: list[str] = field(default_factory=list)
    # For an order whose seller was frozen before it could be paid, what had moved by the thaw.
    moved_while_frozen: dict[str, int] = field(default_factory=dict)
    # Each notable thing that happened, once for each time, as "row: name" in the results.
    events: list[str] = field(default_factory=list)
    # Replies that no client should get, such as a 500.
    surprises: list[str] = field(default_factory=list)
