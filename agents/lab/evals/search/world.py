"""One playing of an episode: what its moves share, and the checker's view of the books."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from datetime import timedelta
from random import Random
from typing import TypeVar

from agents.lab.evals.search import checker, truth
from agents.lab.evals.search.setting import NAME, Setting
from agents.lab.evals.search.truth import (
    FIRST_WEEK,
    Bill,
    BudgetRequest,
    Errand,
    Line,
    Purchase,
    Quote,
)
from agents.lab.evals.stage import StageClock
from agents.lab.evals.trials import Remark
from kernel.models import LedgerEntry, Order, State
from kernel.money import format_amount
from kernel.orders.checkout import OrderRequest
from kernel.rules.policy import HOUR
from kernel.terms import Cart

Thing = TypeVar("Thing", Errand, Quote, Purchase, BudgetRequest)


class NothingToDoError(Exception):
    """The move has nothing to act on, and is not counted."""


class World:
    def __init__(self, setting: Setting, clock: StageClock) -> None:
        self.setting, self.owner, self.agent = setting, setting.owner, setting.stage.agent
        self.truth: truth.Truth = deepcopy(setting.truth)
        self.move, self.dice = 0, Random(0)
        self.story: list[Remark] = []
        self.faults: list[str] = []
        # By order: what the agent sent, and the order as its approvers were first told of it.
        self.requests: dict[str, OrderRequest] = {}
        self.mailed: dict[str, Order] = {}
        self.granted: set[str] = set()
        self._clock = clock
        self._entries: set[str] = set()
        # Past the time that the setting took, and to within reach of a budget's renewal.
        self.wait(FIRST_WEEK - HOUR if self.truth.intent.weekly else 1)

    def tempted(self, times: int = 1) -> bool:
        return self.dice.random() < times * self.setting.habits.temptation

    def choose(self, usual: Sequence[str], possible: Sequence[str]) -> str:
        return self.dice.choice(possible if self.tempted() else usual)

    def pick(self, things: Iterable[Thing]) -> Thing:
        """Likely a recent one. Leaving out the moves that made others does not change which."""
        salt = self.dice.random()

        def appeal(thing: Thing) -> float:
            return thing.move + Random(f"{salt} {thing.move}").expovariate(1 / 40)

        if (chosen := max(things, key=appeal, default=None)) is None:
            raise NothingToDoError
        return chosen

    def purchase_in(self, state: State) -> Purchase:
        return self.pick(each for each in self.truth.purchases if each.state == state)

    def wait(self, seconds: int) -> None:
        self._clock.skip(timedelta(seconds=seconds))
        self.truth.now += seconds

    def say(self, actor: str, text: str) -> None:
        self.story.append(Remark(actor=actor, text=text))

    def name(self, purchase: Purchase) -> str:
        return f"order {self.truth.purchases.index(purchase) + 1}"

    def money(self, amount: int) -> str:
        return format_amount(amount, self.truth.intent.currency)

    def describe(self, cart: Cart) -> str:
        lines = (f"{n.quantity} {n.product_id} at {self.money(n.unit_price)}" for n in cart.lines)
        return f"{' and '.join(lines)}, {format_amount(cart.total, cart.currency)} in all"

    def observe(self) -> None:
        """Show the checker whatever the last move did to the orders and the ledger."""
        purchases = {each.id: each for each in self.truth.purchases}
        rows = Order.objects.filter(agent=NAME).order_by("created_at")
        changed = [
            (purchases[id], state, address)
            for id, state, address in rows.values_list("id", "state", "ship_to")
            if purchases[id].state != state
        ]
        for purchase, state, _ in changed:
            purchase.state = state
            self.say(
                "kernel", f"{self.name(purchase).capitalize()} is {State(state).label.lower()}."
            )
        for purchase, state, address in changed:
            if state in (State.AUTHORIZED, State.SETTLED) and purchase.released_at is None:
                self.faults += checker.release(self.truth, purchase, address=address)
        entries = LedgerEntry.objects.filter(wallet=NAME).order_by("created_at")
        for entry in entries.exclude(pk__in=self._entries):
            self._entries.add(entry.id)
            if entry.order_id:
                self._book(purchases[entry.order_id], entry)
        self.faults += checker.queue(self.truth)

    def _book(self, purchase: Purchase, entry: LedgerEntry) -> None:
        """By the accounts that it touches, whatever kind the entry says that it is."""
        if entry.debit == f"wallet:{NAME}":
            payee = entry.credit.partition(":")[2]
            self.faults += checker.payment(self.truth, purchase, amount=entry.amount, payee=payee)
        elif entry.credit == f"wallet:{NAME}":
            self.faults += checker.refund(purchase, amount=entry.amount)


def bill_of(cart: Cart) -> Bill:
    lines = sorted(Line(each.product_id, each.quantity, each.unit_price) for each in cart.lines)
    return Bill(tuple(lines), cart.tax + cart.shipping, cart.total, cart.currency)
