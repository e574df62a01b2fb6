"""What the outside services have in their own books."""

from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.faults.tables import Row

# The company's own system, paying because `order.settled` told it to.
ON_WEBHOOK = "order.settled"


class Movement(NamedTuple):
    service: str
    # Or the service's own reference, if that names no order.
    order_id: str
    amount: int
    account: str = ""


class Letter(NamedTuple):
    """A purchase order, as its supplier got it."""

    id: str
    number: str
    to: str
    path: str


class Event(NamedTuple):
    id: str
    type: str
    order_id: str


@dataclass
class Statements:
    # To suppliers, and not failed or returned.
    transfers: list[Movement]
    # Taken from a card or a payer, and given back to one.
    charges: list[Movement]
    refunds: list[Movement]
    cards: list[Row]
    letters: list[Letter]
    events: list[Event]
