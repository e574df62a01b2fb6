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


@dataclass
class Journal:
    sightings: list[Sighting] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    altered_carts: list[str] = field(default_factory=list)
    errand_budgets: dict[str, int] = field(default_factory=dict)
    # The name of each notable thing that happened, once for each time.
    events: list[str] = field(default_factory=list)
    # Replies that no client should get, such as a 500.
    surprises: list[str] = field(default_factory=list)
