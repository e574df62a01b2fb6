"""The `llm` buyer: the rules buyer, with a model's advice wherever code can hold it in bounds."""

import re
from collections.abc import Callable
from dataclasses import replace

from agents import llm
from agents.buyers import haggling
from agents.buyers.choosing import Listing, trustworthy
from agents.buyers.goal import Brief, Vocabulary, read_goal
from agents.buyers.haggling import Decision, Round
from agents.buyers.rules import Job, RulesBuyer, Utterance

_EVIDENCE_REVIEWS = 3


def advised_brief(
    advisor: llm.Advisor, goal: str, brief: Brief, *, currency: str, vocabulary: Vocabulary
) -> Brief | None:
    """The model's reading of the goal, or None where the rules' reading stands.

    It may fill in what the rules could not read. It cannot raise the quantity or the ceiling, or
    drop a constraint that the goal spells out.
    """
    intent = advisor.draft_intent(
        goal=goal,
        categories=sorted(set(vocabulary.nouns.values())),
        attributes=dict.fromkeys(sorted(vocabulary.features), ("true",)),
    )
    if intent is None:
        return None
    if brief.categories and not set(brief.categories) & set(intent.categories):
        advisor.warnings.append("The model's reading contradicts the goal, so rules read it.")
        return None
    reworded = read_goal(intent.query, currency=currency, vocabulary=vocabulary)
    reading = brief if brief.categories or not reworded.query else reworded
    return brief.model_copy(
        update={
            "keywords": reading.keywords,
            "categories": reading.categories or intent.categories,
            "require": intent.require | brief.require,
        }
    )


def priced_line(advisor: llm.Advisor, line: str | None) -> str | None:
    """A line that should state a price and has no figure is about something else."""
    if line is None or re.search(r"\b[0-9]", line):
        return line
    advisor.warnings.append("The model's line left out the price, so rules worded it.")
    return None


class AdvisedBuyer(RulesBuyer):
    """`mark` is GR-1: it wraps seller text on its way into a prompt."""

    def __init__(self, job: Job, advisor: llm.Advisor, mark: Callable[[str], str]) -> None:
        super().__init__(job)
        self._advisor = advisor
        self._mark = mark

    def decide(self, listing: Listing, rounds: tuple[Round, ...]) -> Decision:
        ruled = super().decide(listing, rounds)
        if ruled.bid is None:  # The rules have closed the talk, or there is no price to judge.
            return ruled
        advice = self._advice(listing, rounds)
        if advice is None:
            return ruled
        if advice.action == "walk_away":
            return Decision("walk_away", advice.reason, source="model") if rounds else ruled
        stance = self.stance(listing)
        lowest = haggling.last_bid(rounds) or max(stance.opening // 2, 1)
        bid = min(max(advice.price or 0, lowest), stance.highest_bid(rounds))
        held = "" if bid == advice.price else " (Code held the price within the buyer's limits.)"
        return replace(ruled, bid=bid, reason=advice.reason + held, source="model")

    def say(self, decision: Decision, listing: Listing, rounds: tuple[Round, ...]) -> Utterance:
        line = self._advisor.word_buyer_line(
            action=decision.move,
            price=decision.ask.unit_price if decision.ask else decision.bid,
            currency=self.job.currency,
            product=self._mark(listing.title),
            quantity=self.quantity(listing, rounds),
            seller_said=self._mark(rounds[-1].heard) if rounds else "",
        )
        if decision.bid:
            line = priced_line(self._advisor, line)
        return Utterance(line, "model") if line else super().say(decision, listing, rounds)

    def _advice(self, listing: Listing, rounds: tuple[Round, ...]) -> llm.Decision | None:
        ask, quantity = haggling.best_ask(rounds), self.quantity(listing, rounds)
        reviews = [review.text for review in trustworthy(listing.reviews)[:_EVIDENCE_REVIEWS]]
        return self._advisor.decide_round(
            goal=self.job.goal,
            product=self._mark(listing.title),
            currency=self.job.currency,
            ask=ask.unit_price if ask else listing.price,
            ceiling=self.job.ceiling // quantity,
            quantity=quantity,
            target=self.stance(listing).reservation,
            rounds=[
                llm.Round(r.bid, r.ask.unit_price if r.ask else None, self._mark(r.heard))
                for r in rounds
            ],
            evidence=[self._mark(text) for text in (listing.description, *reviews) if text],
        )
