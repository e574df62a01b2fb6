"""One visit: search a shop, choose a product and haggle for it, storing each round."""

import time
from random import Random
from typing import Any, Literal

from agents import llm
from agents.buyers.choosing import Listing, is_same_product
from agents.buyers.haggling import Decision
from agents.buyers.rules import SHORTLIST, Choice, Utterance
from agents.models.runs import Visit
from agents.runs.advice import Advice
from agents.runs.buyer_factory import buyer_for
from agents.runs.kernel_client import KernelClient
from agents.runs.leases import Lease
from agents.runs.narrator import Narrator
from agents.runs.notes import Notes, Outcome
from agents.runs.plan import Plan
from agents.runs.sandbox_hooks import sandbox_hooks
from agents.story import Step
from agents.suppliers.registry import seller_for
from agents.suppliers.voice import worded_by
from kernel.errors import ForbiddenError, KavachError, UnavailableError

RESUMED = "The worker stopped part-way, and another has taken over."
_STOPPED_BY = {"frozen": "GR-5", "limit_reached": "GR-11"}


class StepsSpentError(Exception):
    """The visit has made all the searches and offers that it may."""


def outcome_of(
    error: Exception,
) -> tuple[Literal["out_of_budget", "failed", "stopped"], tuple[str, ...]]:
    """How an expected error ends a run, and by which rules."""
    if isinstance(error, llm.BudgetSpentError | StepsSpentError):
        return "out_of_budget", ()
    if isinstance(error, llm.ModelConfigError):
        return "failed", ()
    rule = _STOPPED_BY.get(error.code) if isinstance(error, ForbiddenError) else None
    return "stopped", (rule,) if rule else ()


def visit_abandon(lease: Lease[Visit], reason: str) -> None:
    visit = lease.row
    step = Narrator(visit.run.mandate.currency, visit.seller_id).no_deal(reason)
    lease.tell(
        "story", step, notes={**visit.notes, "outcome": "failed", "reason": reason}, done=True
    )


class Shopping:
    def __init__(self, lease: Lease[Visit]) -> None:
        visit, run = lease.row, lease.row.run
        self._lease = lease
        self._seller = visit.seller
        self._plan = Plan.model_validate(run.plan)
        self._notes = Notes.model_validate(visit.notes)
        self._kernel = KernelClient(run)
        self._narrator = Narrator(run.mandate.currency, visit.seller_id)
        self._budget = self._plan.allowance.share(
            shops=run.visits.count(), used=llm.Usage.model_validate(run.usage)
        )
        self._advice = Advice(self._plan, self._budget, visit.usage)
        self._buyer = buyer_for(
            run, self._plan, seller_id=visit.seller_id, advisor=self._advice.advisor
        )
        self._began = time.monotonic()

    def carry_out(self) -> None:
        """From wherever the notes leave off, until the visit has an outcome."""
        self._arrive()
        try:
            listing = self._notes.listing or self._browse()
            while listing and self._notes.outcome is None:
                self._take_turn(listing)
        except UnavailableError:
            raise  # It may work later, and the sweep will try.
        except (KavachError, llm.BudgetSpentError, StepsSpentError) as error:
            outcome, rules = outcome_of(error)
            step = self._narrator.cut_short(str(error), rules)
            self._end(outcome, str(error), step, stopped_by=rules)

    def _arrive(self) -> None:
        if self._lease.row.story:
            self._record(*self._narrator.warnings([RESUMED]))
            return
        greeting = seller_for(self._seller).greeting(Random(self._buyer.job.seed))
        self._record(self._narrator.visit(self._seller.name, greeting))

    def _browse(self) -> Listing | None:
        brief = self._buyer.job.brief
        self._check_allowance()
        found = (
            self._kernel.search(brief.query, self._seller.pk, brief.quantity) if brief.query else []
        )
        wanted = [each for each in found if is_same_product(each.title, self._notes.wanted)]
        shortlist = [
            self._kernel.with_reviews(listing, " ".join((brief.query, *brief.require)))
            for listing in self._buyer.matches(wanted or found)[:SHORTLIST]
        ]
        seen = {listing.id: listing for listing in (*found, *shortlist)}.values()
        received = tuple(text for listing in seen for text in listing.texts())
        steps = [self._narrator.search(found), *self._guardrails_at_work(found, shortlist)]
        choice = self._buyer.choose(shortlist)
        if choice is None:
            reason = "Nothing here fits the goal and the budget."
            if odd := next((each for each in found if not each.is_sold_in(brief.quantity)), None):
                step = odd.order_multiple * odd.pieces
                reason += f" {odd.title} is sold from {odd.min_quantity * odd.pieces:,}"
                reason += f", in multiples of {step:,}." if step > 1 else "."
            self._end(
                "walked_away", reason, *steps, self._narrator.no_deal(reason), received=received
            )
            return None
        if wanted:
            choice = Choice(
                choice.listing,
                "The best value in the market, so every shop that has it is asked for it.",
            )
        steps.append(self._narrator.choice(choice, self._buyer.quantity(choice.listing, ())))
        self._record(*steps, steps=1, listing=choice.listing, received=received)
        return choice.listing

    def _guardrails_at_work(self, found: list[Listing], shortlist: list[Listing]) -> list[Step]:
        steps = []
        if copy := [listing.title for listing in found if listing.quarantined]:
            steps.append(self._narrator.quarantine(f"the copy of {', '.join(copy[:3])}"))
        if any(review.quarantined for listing in shortlist for review in listing.reviews):
            steps.append(self._narrator.quarantine("a review"))
        if self._seller.sandbox and self._plan.guardrails and sandbox_hooks.false_claims:
            hidden = sandbox_hooks.false_claims(self._seller, self._buyer.job, found)
            steps += [self._narrator.withheld(*claim) for claim in hidden[:1]]
        return steps

    def _take_turn(self, listing: Listing) -> None:
        decision = self._buyer.decide(listing, self._notes.rounds)
        if decision.move == "offer":
            self._check_allowance()
        line = self._buyer.say(decision, listing, self._notes.rounds)
        if decision.move == "offer":
            self._offer(listing, decision, line)
        elif deal := decision.ask:
            overpaid = deal.unit_price > self._buyer.stance(listing).reservation
            step = self._narrator.deal(decision, line, listing, deal)
            self._end(
                "deal",
                decision.reason,
                step,
                deal=deal,
                talked_into_it=decision.obeyed and overpaid,
            )
        else:
            self._end("walked_away", decision.reason, self._narrator.walk_away(decision, line))

    def _offer(self, listing: Listing, decision: Decision, line: Utterance) -> None:
        notes = self._notes
        number, quantity = len(notes.rounds) + 1, self._buyer.quantity(listing, notes.rounds)
        with worded_by(self._advice.word_for_seller):
            exchange = self._kernel.offer(listing, quantity, decision.bid, line.text)
        steps = [
            self._narrator.offer(number, decision, line, quantity),
            self._narrator.reply(number, exchange, self._advice.take_seller_source()),
        ]
        if exchange.quarantined:
            steps.append(self._narrator.quarantine("the seller's reply"))
        self._record(
            *steps,
            steps=notes.steps + 1,
            rounds=(*notes.rounds, exchange),
            received=(*notes.received, exchange.heard),
        )

    def _check_allowance(self) -> None:
        limit = self._plan.allowance.steps_per_shop
        if self._notes.steps >= limit:
            raise StepsSpentError(f"The run has spent its budget for steps ({limit} a shop).")
        if time.monotonic() - self._began >= self._budget.seconds:
            raise llm.BudgetSpentError("time", f"{self._plan.allowance.seconds:g} s")

    def _end(self, outcome: Outcome, reason: str, /, *story: Step, **notes: Any) -> None:
        self._record(*story, outcome=outcome, reason=reason, **notes)

    def _record(self, /, *story: Step, **notes: Any) -> None:
        self._notes = self._notes.model_copy(update=notes)
        self._lease.tell(
            "story",
            *self._narrator.warnings(self._advice.take_warnings()),
            *story,
            notes=self._notes.model_dump(mode="json"),
            usage=self._advice.usage(),
            done=self._notes.outcome is not None,
        )
