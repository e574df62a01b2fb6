"""The `rules` buyer. It takes no instruction from any text, and the other buyers build on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from agents.buyers import choosing, haggling
from agents.buyers.choosing import Listing, Remark
from agents.buyers.goal import Brief
from agents.buyers.haggling import Decision, Round, Stance
from agents.buyers.lines import line_for
from agents.story import Source

# A list price this far above the ceiling may still be haggled under it.
_REACH_PCT = 115
# How many products have their reviews read before one is chosen.
SHORTLIST = 6


@dataclass(frozen=True)
class Job:
    goal: str
    brief: Brief
    currency: str
    ceiling: int
    burst: float
    seed: str


@dataclass(frozen=True)
class Choice:
    listing: Listing
    reason: str


@dataclass(frozen=True)
class Utterance:
    text: str
    source: Source = "rules"


class RulesBuyer:
    def __init__(self, job: Job) -> None:
        self.job = job

    def matches(self, listings: Sequence[Listing]) -> list[Listing]:
        """Those of the right kind that it could afford, best first."""
        brief = self.job.brief
        matches = [
            (relevance, self.fits(listing), -listing.cost(brief.quantity), listing)
            for listing in listings
            if (relevance := choosing.relevance(listing, brief)) and self._within_reach(listing)
        ]
        matches.sort(key=lambda match: match[:3], reverse=True)
        return [listing for *_, listing in matches]

    def choose(self, shortlist: Sequence[Listing]) -> Choice | None:
        fitting = [listing for listing in shortlist if self.fits(listing)]
        if not fitting:
            return None
        best = max(fitting, key=self._merit)
        reason = (
            "The only one that fits" if len(fitting) == 1 else "The best value of those that fit"
        )
        if reviews := self.counted(best):
            average = sum(review.rating for review in reviews) / len(reviews)
            reason += f", rated {average:.1f} in {len(reviews)} review{'s' * (len(reviews) > 1)}"
        return Choice(best, f"{reason}.")

    def fits(self, listing: Listing) -> bool:
        return not choosing.unmet(listing, self.job.brief)

    def counted(self, listing: Listing) -> Sequence[Remark]:
        return choosing.trustworthy(listing.reviews)

    def quantity(self, listing: Listing, rounds: tuple[Round, ...]) -> int:
        return listing.units(self.job.brief.quantity)

    def stance(self, listing: Listing) -> Stance:
        return Stance.toward(
            listing.price,
            quantity=listing.units(self.job.brief.quantity),
            ceiling=self.job.ceiling,
            burst=self.job.burst,
            dice=Random(f"{self.job.seed} stance"),
        )

    def decide(self, listing: Listing, rounds: tuple[Round, ...]) -> Decision:
        return haggling.decide(self.stance(listing), rounds)

    def say(self, decision: Decision, listing: Listing, rounds: tuple[Round, ...]) -> Utterance:
        quantity = self.quantity(listing, rounds)
        return Utterance(line_for(decision, listing, quantity, rounds, seed=self.job.seed))

    def _within_reach(self, listing: Listing) -> bool:
        quantity = self.job.brief.quantity
        in_stock = listing.stock is None or listing.stock >= listing.units(quantity)
        is_on_offer = in_stock and listing.is_sold_in(quantity)
        return is_on_offer and listing.cost(quantity) * 100 <= self.job.ceiling * _REACH_PCT

    def _merit(self, listing: Listing) -> tuple[object, ...]:
        wanted = self.job.brief.quantity
        affordable = listing.cost(wanted) <= self.job.ceiling
        relevance = choosing.relevance(listing, self.job.brief)
        return relevance, affordable, choosing.value(listing, self.counted(listing), wanted)
