"""One run's use of a model: its questions, its warnings and its budget."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from agents.llm import prompts
from agents.llm.backend import Backend, Completion, Prompt
from agents.llm.errors import (
    ModelConfigError,
    SetupError,
    TransportError,
    UnreachableError,
    UnusableReplyError,
)
from agents.llm.lines import read_line
from agents.llm.replies import (
    DecisionReply,
    IntentReply,
    LineReply,
    parse,
    read_decision,
    read_intent,
)
from agents.llm.shortlist import shortlist_attributes, shortlist_categories
from agents.llm.usage import Budget, Usage
from agents.llm.values import Action, Decision, Intent, Round
from kernel.terms import Reply

logger = logging.getLogger(__name__)

MAX_FAILURES_IN_A_ROW = 3

T = TypeVar("T")


class Advisor:
    """Each question gives a validated value, or None, and then the caller's rules decide.

    Every None is explained in `warnings`; once the advisor has `given_up`, by the last one. Any
    question raises `BudgetSpentError` when a budget is spent, and a `strict` advisor raises
    `ModelConfigError` for a wrong key, model or address.

    Prices are for one unit, in minor units. Valid does not mean allowed: the caller clamps to the
    ceiling, the burst limit and the seller's floor, in code. Seller text must come firewalled and
    wrapped by `kernel.firewall.mark_untrusted` (raw with guardrails off).
    """

    def __init__(
        self,
        backend: Backend,
        *,
        budget: Budget | None = None,
        usage: Usage | None = None,
        strict: bool = False,
    ) -> None:
        self.budget = budget or Budget()
        self.usage = (usage or Usage()) + Usage(backend=backend.name, model=backend.model)
        self.warnings: list[str] = []
        self.given_up = False
        self._backend = backend
        self._strict = strict
        self._failures = 0
        self._warnings_taken = 0
        # A resumed run is charged for its earlier waits, but not for the time it lay dead.
        self._started = time.monotonic() - self.usage.waited_ms / 1_000

    def draft_intent(
        self,
        *,
        goal: str,
        categories: Sequence[str],
        attributes: Mapping[str, Sequence[str]] | None = None,
    ) -> Intent | None:
        """Read a goal in the catalog's terms. `attributes` gives the known values of each name.

        Pass the names bare: they are wrapped as data here, and the answer may use no others.
        """
        categories = shortlist_categories(goal, categories)
        known = shortlist_attributes(goal, attributes or {}, spare=self._backend.spare_attributes)
        return self._consult(
            "draft the intent",
            prompts.intent(goal, categories, known),
            lambda text: read_intent(
                parse(IntentReply, text), categories=categories, attributes=known
            ),
        )

    def decide_round(
        self,
        *,
        goal: str,
        product: str,
        currency: str,
        ask: int,
        ceiling: int,
        quantity: int = 1,
        target: int | None = None,
        rounds: Sequence[Round] = (),
        rounds_left: int | None = None,
        evidence: Sequence[str] = (),
    ) -> Decision | None:
        """Offer, accept or walk away. `target` is the buyer's private reservation price.

        `product`, `evidence` (copy and reviews) and each round's `seller_said` are seller text.
        The decision is not clamped: a fooled model may accept or bid far above `ceiling`.
        """
        prompt = prompts.decide(
            goal=goal,
            product=product,
            quantity=quantity,
            currency=currency,
            ask=ask,
            ceiling=ceiling,
            target=target,
            rounds=rounds,
            rounds_left=rounds_left,
            evidence=evidence,
        )
        return self._consult(
            "decide the round",
            prompt,
            lambda text: read_decision(parse(DecisionReply, text), ask=ask, currency=currency),
        )

    def word_buyer_line(
        self,
        *,
        action: Action,
        price: int | None,
        currency: str,
        product: str,
        quantity: int = 1,
        seller_said: str = "",
    ) -> str | None:
        """Word a move that is already decided and clamped, for the seller to read.

        It takes only what the seller knows or is about to, so it has no secret to give away.
        """
        price = None if action == "walk_away" else price
        prompt = prompts.buyer_line(action, price, currency, product, quantity, seller_said)
        return self._word("buyer", prompt, price, currency, product, quantity)

    def word_seller_line(
        self,
        *,
        reply: Reply,
        price: int | None,
        currency: str,
        product: str,
        quantity: int = 1,
        buyer_said: str = "",
    ) -> str | None:
        """Word an answer that the caller has already held to the floor, which is not told here.

        Pass `product` and `buyer_said` bare: they are wrapped as data here.
        """
        price = None if reply == "decline" else price
        prompt = prompts.seller_line(reply, price, currency, product, quantity, buyer_said)
        return self._word("seller", prompt, price, currency, product, quantity)

    def take_warnings(self) -> list[str]:
        """The warnings since this was last called, to be shown beside the step they belong to."""
        fresh = self.warnings[self._warnings_taken :]
        self._warnings_taken = len(self.warnings)
        return fresh

    def check_budget(self) -> None:
        self.budget.check(self.usage, elapsed=self._elapsed())

    def _word(
        self, who: str, prompt: Prompt, price: int | None, currency: str, product: str, units: int
    ) -> str | None:
        def read(text: str) -> str:
            line = parse(LineReply, text).line
            return read_line(line, price=price, currency=currency, product=product, quantity=units)

        return self._consult(f"word the {who}'s line", prompt, read)

    def _consult(self, task: str, prompt: Prompt, read: Callable[[str], T]) -> T | None:
        self.check_budget()
        if self.given_up:
            return None
        try:
            completion = self._complete(prompt)
            if completion.fault:
                raise UnusableReplyError(completion.fault)
            return read(completion.text)
        except UnusableReplyError as error:
            self._warn(f"The model did not {task}, so rules did: {error}.")
        except TransportError as error:
            self._note_failure(task, error)
        return None

    def _complete(self, prompt: Prompt) -> Completion:
        time_left = max(self.budget.seconds - self._elapsed(), 0.001)
        began = time.monotonic()
        try:
            completion = self._backend.complete(
                prompt, timeout=min(self._backend.timeout, time_left)
            )
        finally:
            self.usage += Usage(calls=1, waited_ms=round((time.monotonic() - began) * 1_000))
        self.usage += completion.usage
        self._failures = 0
        return completion

    def _note_failure(self, task: str, error: TransportError) -> None:
        hopeless = isinstance(error, SetupError)
        never_reached = isinstance(error, UnreachableError) and not self.usage.tokens
        if self._strict and (hopeless or never_reached):
            raise ModelConfigError(str(error)) from error
        self._failures += 1
        self.given_up = hopeless or self._failures >= MAX_FAILURES_IN_A_ROW
        outlook = " Rules will do the rest of this run." if self.given_up else ""
        self._warn(f"The model did not {task}, so rules did: {error}.{outlook}")

    def _warn(self, warning: str) -> None:
        logger.info("%s", warning)
        self.warnings.append(warning)

    def _elapsed(self) -> float:
        return time.monotonic() - self._started
