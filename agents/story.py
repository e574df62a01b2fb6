"""A run's story: the one list of steps that the commands, the API and every view show.

A story only grows. Amounts are minor units of the step's `currency`. Any text in a step may come
from a seller or a model, so a view must show it as text.
"""

from enum import StrEnum
from typing import Literal

from kernel.terms import Record

Actor = Literal["person", "buyer", "seller", "kernel"]
Source = Literal["rules", "model"]
Move = Literal["offer", "accept", "walk_away", "counter", "decline"]
Exit = Literal["ordered", "walked_away", "out_of_budget", "stopped", "failed"]


class Phase(StrEnum):
    """In the order in which they usually come. A market run repeats VISIT to DEAL per stall."""

    GOAL = "goal"  # The brief. `total` is the budget, if there is one.
    INTENT = "intent"  # The kernel has locked the buyer's reading of the goal into an errand.
    VISIT = "visit"  # The buyer enters the shop of `seller_id`; `said` is the greeting.
    SEARCH = "search"  # What the kernel's search returned, in `products`.
    CHOICE = "choice"  # The `product` that the buyer wants, and why.
    OFFER = "offer"  # The buyer's half of a `round`: `said`, `move`, `unit_price`.
    REPLY = "reply"  # The seller's half: `said`, `move`, and its quote's `unit_price` and `total`.
    GUARDRAIL = "guardrail"  # The `rules` that screened text, hid a product or ended the talk.
    DEAL = "deal"  # The buyer accepts a signed quote: `said`, `unit_price`, `total`.
    NO_DEAL = "no_deal"  # The buyer leaves this shop; `detail` says why.
    COMPARISON = "comparison"  # Several shops' results side by side, in `comparison`.
    PRICE_SWITCH = "price_switch"  # The bill's `total` or goods are not those `agreed` on.
    CHECKOUT = "checkout"  # The buyer hands the bill to the kernel, unchanged.
    WAITING = "waiting"  # The order awaits a person or a payment. RESULT follows when it ends.
    RESULT = "result"  # Always last: `order_state`, `rules`, and in `total` the money that moved.
    WARNING = "warning"  # Anywhere: a model failed and rules stood in, or a run was resumed.


class Item(Record):
    """A product as the buyer saw it."""

    id: str
    seller_id: str
    title: str
    category: str
    price: int
    quarantined: bool = False


class Stall(Record):
    """One shop's totals. `list_price` is None where it had nothing that fits."""

    seller_id: str
    name: str
    product: str | None = None
    list_price: int | None = None
    closed_price: int | None = None
    note: str = ""  # Why no deal closed.


class Comparison(Record):
    """Savings and `cheaper_unclosed` count only the shops that offer the same `product`."""

    stalls: tuple[Stall, ...]
    winner: str | None = None
    product: str | None = None  # The winner's.
    saving_against_list: int | None = None
    saving_against_runner_up: int | None = None
    cheaper_unclosed: tuple[str, ...] = ()  # Shops that list below the winner's list, with no deal.
    partial: bool = False  # The run stopped early, so these are not all the quotes there might be.


class Step(Record):
    phase: Phase
    title: str
    detail: str = ""

    actor: Actor = "buyer"
    source: Source = "rules"  # Who made the decision.
    said: str | None = None  # A spoken line, as the other side received it.
    said_source: Source | None = None  # Who worded that line.

    seller_id: str | None = None
    round: int | None = None
    move: Move | None = None
    product: Item | None = None
    products: tuple[Item, ...] = ()  # In WAITING and RESULT, the goods that were ordered.

    currency: str | None = None
    quantity: int | None = None
    unit_price: int | None = None
    total: int | None = None
    agreed: int | None = None

    rules: tuple[str, ...] = ()  # Such as "GR-9".
    quarantined: bool = False
    order_id: str | None = None
    order_state: str | None = None
    comparison: Comparison | None = None
