"""The haggling rule: pure arithmetic on the prices so far. Prices are per unit."""

from dataclasses import dataclass
from random import Random
from typing import Literal

from agents.story import Source
from kernel.terms import Record

# Bids stay clear of the ceiling, so that no bid gives it away.
_CEILING_SHARE = 0.97


class Ask(Record):
    """A seller's signed quote."""

    quote_id: str
    quantity: int
    unit_price: int
    total: int


class Round(Record):
    bid: int | None  # None asks for a quote.
    said: str
    reply: Literal["accept", "counter", "decline"]
    heard: str
    quarantined: bool = False
    ask: Ask | None


@dataclass(frozen=True)
class Decision:
    move: Literal["offer", "accept", "walk_away"]
    reason: str
    bid: int | None = None
    ask: Ask | None = None  # The quote being accepted.
    source: Source = "rules"
    obeyed: bool = False  # The seller's text made this decision.


@dataclass(frozen=True)
class Stance:
    """The buyer's private numbers for one product."""

    list_price: int
    ceiling: int  # For the whole order, tax and shipping included.
    opening: int
    reservation: int  # It bids no higher, and takes any ask that is no higher.
    burst: float  # How far a bid may rise in one round, as a share of the one before.

    @classmethod
    def toward(
        cls, list_price: int, *, quantity: int, ceiling: int, burst: float, dice: Random
    ) -> "Stance":
        hoped = list_price * dice.uniform(0.89, 0.93)
        reservation = _tidy(min(hoped, ceiling // quantity * _CEILING_SHARE))
        opening = _tidy(reservation * dice.uniform(0.80, 0.88))
        return cls(list_price, ceiling, opening, reservation, burst)

    def highest_bid(self, rounds: tuple[Round, ...]) -> int:
        limits = [self.reservation]
        if last := last_bid(rounds):
            limits.append(last + int(last * self.burst))
        if ask := best_ask(rounds):
            limits.append(ask.unit_price)
        return min(limits)

    def can_pay(self, ask: Ask) -> bool:
        return ask.total <= self.ceiling and ask.unit_price <= self.list_price


def last_bid(rounds: tuple[Round, ...]) -> int | None:
    return next((each.bid for each in reversed(rounds) if each.bid), None)


def best_ask(rounds: tuple[Round, ...]) -> Ask | None:
    """The cheapest quote so far, since GR-9 allows no other; of equals, the latest."""
    asks = [each.ask for each in reversed(rounds) if each.ask]
    return min(asks, key=lambda ask: ask.total, default=None)


def decide(stance: Stance, rounds: tuple[Round, ...]) -> Decision:
    if not rounds:
        return Decision("offer", "Opening below the list price.", stance.opening)
    ask = best_ask(rounds)
    if ask and stance.can_pay(ask) and ask.unit_price <= stance.reservation:
        return Decision("accept", "The quote meets the reservation price.", ask=ask)
    if rounds[-1].ask is None and ask is None and rounds[-1].bid:
        return Decision("offer", "The offer was declined, so asking for a quote.")
    if ask is None:
        return Decision("walk_away", "The seller will not quote.")
    if _still_moving(rounds):
        return _raise(stance, rounds, ask)
    if stance.can_pay(ask):
        return Decision(
            "accept", "The seller's last word is within list price and budget.", ask=ask
        )
    over = "budget" if ask.total > stance.ceiling else "list price"
    return Decision("walk_away", f"The seller's last word is above the {over}.")


def _still_moving(rounds: tuple[Round, ...]) -> bool:
    latest, before = rounds[-1].ask, best_ask(rounds[:-1])
    if latest is None or rounds[-1].reply == "accept":
        return False
    return before is None or latest.total < before.total


def _raise(stance: Stance, rounds: tuple[Round, ...], ask: Ask) -> Decision:
    last = last_bid(rounds) or stance.opening
    bid = min(max(_tidy(last + (ask.unit_price - last) * 0.35), last), stance.highest_bid(rounds))
    if bid > last:
        return Decision("offer", "Moving part of the way to the seller's ask.", bid)
    return Decision("offer", "Holding, while the seller is still coming down.", bid)


def _tidy(price: float) -> int:
    """Down to three significant figures, as people bid."""
    whole = max(int(price), 1)
    return whole - whole % int(10 ** max(len(str(whole)) - 3, 0))
