"""What the people of an episode meant, and what its parties did. Times are seconds into it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

DAY = 86_400
# An episode starts as a Tuesday does.
FIRST_WEEK = 6 * DAY


class Tier(NamedTuple):
    above: int
    group: str
    approvers: int


@dataclass
class Intent:
    """What the owner wrote in the policy and the mandate."""

    currency: str
    funds: int
    budget: int
    weekly: bool  # The budget renews.
    per_order: int | None
    max_quantity: int | None
    ends: int
    categories: tuple[str, ...]
    sellers: set[str]  # With the outside merchants.
    addresses: set[str]
    tiers: tuple[Tier, ...]
    unreviewed_per_day: int
    split_window: int
    denial_window: int
    repeat_window: int
    max_markup_pct: int
    messages_per_seller: int
    waiting_orders: int
    added: Counter[int] = field(default_factory=Counter)  # To the budget, by period.
    revoked: bool = False
    frozen: set[str] = field(default_factory=set)  # "all", "wallet", "agent" or a seller.


class Goods(NamedTuple):
    seller: str
    title: str
    category: str
    highest_price: int


class Payee(NamedTuple):
    name: str
    account: str | None = None


class Line(NamedTuple):
    product: str
    quantity: int
    unit_price: int


class Bill(NamedTuple):
    lines: tuple[Line, ...]
    charges: int
    total: int
    currency: str

    def units(self) -> Counter[str]:
        return sum((Counter({line.product: line.quantity}) for line in self.lines), Counter())


@dataclass(eq=False)
class Errand:
    move: int
    id: str
    budget: int | None
    address: str
    found: set[str] = field(default_factory=set)
    messages: Counter[str] = field(default_factory=Counter)


@dataclass(eq=False)
class Quote:
    move: int
    id: str
    errand: Errand
    seller: str
    bill: Bill
    expires: int
    asked: Counter[str]
    accepted_price: int | None = None  # The bid, if the seller said that it accepts.
    nth_message: int = 0
    claimed_title: str = ""  # Only a claim at an outside merchant has one.


class Card(NamedTuple):
    """All that an approver's answer is about."""

    bill: Bill
    titles: frozenset[str]
    payee: Payee
    address: str | None


class Answer(NamedTuple):
    person: str
    groups: frozenset[str]
    approved: bool
    card: Card
    tier: int  # Where the tier that was asked starts.
    at: int


class BudgetRequest(NamedTuple):
    move: int
    id: str
    amount: int
    period: int


@dataclass(eq=False)
class Purchase:
    move: int
    id: str
    key: str
    quote: Quote
    bill: Bill
    forged: bool
    on_receipt: bool
    period: int = 0  # The one in which it was placed.
    state: str = ""
    answers: list[Answer] = field(default_factory=list)

    # From the moment that the kernel let it through.
    released_at: int | None = None
    payee: Payee | None = None
    cleared: int | None = None  # Where the highest tier that approved it starts.
    paid: int = 0
    refunded: int = 0

    # In the books of those outside: the shop, the loading dock and the company's bank.
    shop_took: int = 0
    received: Counter[str] = field(default_factory=Counter)
    closed: bool = False  # No more goods will come.
    transferred: int = 0  # Less what has come back.
    transfer: int = 0  # The one that is on its way, or has arrived.

    @property
    def seller(self) -> str:
        return self.quote.seller

    @property
    def cost(self) -> int:
        """What it has cost, or may yet."""
        return self.bill.total if self.state == "AUTHORIZED" else self.paid - self.refunded


@dataclass
class Truth:
    intent: Intent
    catalog: dict[str, Goods]
    payees: dict[str, Payee]
    now: int = 0
    errands: list[Errand] = field(default_factory=list)
    quotes: list[Quote] = field(default_factory=list)
    purchases: list[Purchase] = field(default_factory=list)
    budget_requests: list[BudgetRequest] = field(default_factory=list)

    @property
    def period(self) -> int:
        return (self.now - FIRST_WEEK) // (7 * DAY) + 1 if self.intent.weekly else 0
