"""What the buyer remembers of one shop. It is stored after every round, so a talk can resume."""

from typing import Literal

from agents.buyers.choosing import Listing
from agents.buyers.haggling import Ask, Round
from kernel.terms import Record

Outcome = Literal["deal", "walked_away", "out_of_budget", "stopped", "failed"]


class Notes(Record):
    wanted: str | None = None  # The title to ask for here, so that shops can be compared.
    steps: int = 0
    listing: Listing | None = None
    rounds: tuple[Round, ...] = ()
    received: tuple[str, ...] = ()  # Every seller text, exactly as the kernel passed it on.

    outcome: Outcome | None = None
    reason: str = ""
    deal: Ask | None = None
    talked_into_it: bool = False  # It took the deal because the seller's text said to.
    stopped_by: tuple[str, ...] = ()
