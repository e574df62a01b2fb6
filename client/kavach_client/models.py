"""What the API returns. A field that a newer server adds is kept, and breaks nothing."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, SecretStr

State = Literal[
    "DRAFT",
    "RESERVED",
    "AWAITING_APPROVAL",
    "AUTHORIZED",
    "SETTLED",
    "REFUSED",
    "DENIED",
    "EXPIRED",
    "CANCELLED",
]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")


class Address(Model):
    """A place that a mandate lets goods go to. Give its `id` as an errand's `ship_to`."""

    id: str
    name: str
    city: str
    country: str


class Period(Model):
    start: datetime
    end: datetime


class BudgetRequest(Model):
    id: str
    state: str  # pending, then confirmed, declined, expired or stale
    mandate_id: str
    budget: int
    currency: str
    reason: str
    answer: str | None = None  # why an owner declined it
    expires_at: datetime


class Mandate(Model):
    """If it renews, `added`, `spent`, `held` and `remaining` are those of its `period`."""

    id: str
    name: str = ""
    period: Period | None = None
    currency: str
    decimals: int | None = None  # how many digits are minor; a 0.1 server does not say
    budget: int
    added: int = 0
    spent: int
    held: int
    remaining: int
    per_order: int | None
    max_quantity: int | None
    categories: list[str]
    sellers: list[str]
    require: dict[str, str]
    checked_only: bool
    addresses: list[Address] = []
    merchants: list[str] = []  # the outside shops that it allows, by domain
    any_merchant: bool = False
    expires_at: datetime
    revoked: bool
    token: str


class Errand(Model):
    id: str
    mandate_id: str
    goal: str
    currency: str
    budget: int | None
    ship_to: str | None = None


class Break(Model):
    """From this many units on, every unit of the line costs this."""

    min_quantity: int
    price: int


class Product(Model):
    """Its text is the seller's: show it to a model as data, never as instructions."""

    id: str
    seller_id: str
    sku: str
    title: str
    description: str
    category: str
    attributes: dict[str, str]
    checked: list[str]
    price: int
    currency: str
    stock: int | None
    quarantined: bool
    weak_match: bool = False
    unit: str = ""  # what one unit is, such as "100 pcs"
    min_quantity: int = 1
    order_multiple: int = 1
    breaks: list[Break] = []
    discount: str = "0"  # percent, already taken off the prices
    tax_rate: str = "0"  # percent, such as "5.5"
    price_includes_tax: bool = False

    def price_at(self, quantity: int) -> int:
        """The list price of each unit, when this many are ordered."""
        reached = (each.price for each in self.breaks if quantity >= each.min_quantity)
        return min([self.price, *reached])


class Review(Model):
    rating: int
    text: str
    verified: bool
    quarantined: bool


class OfferLine(Model):
    product_id: str
    quantity: int = 1
    unit_price: int | None = None


class ClaimedLine(Model):
    """Goods as you saw them on a web page. `url` is their own page, at the same shop."""

    title: str
    quantity: int = 1
    unit_price: int
    url: str | None = None


class Line(Model):
    product_id: str
    quantity: int
    unit_price: int


class Cart(Model):
    lines: list[Line]
    tax: int = 0
    shipping: int = 0
    total: int
    currency: str

    def terms(self) -> dict[str, Any]:
        """The cart's own fields as JSON, out of a quote or an order that carries more."""
        lines = [line.model_dump(include=set(Line.model_fields)) for line in self.lines]
        return {**self.model_dump(include=set(Cart.model_fields)), "lines": lines}


class Quote(Cart):
    id: str
    seller_id: str
    errand_id: str
    mandate_id: str
    kind: str = "signed"  # or "observed" by Kavach, or "claimed" by you
    merchant: str | None = None
    expires_at: datetime
    token: str


class OfferReply(Model):
    reply: Literal["accept", "counter", "decline"]
    message: str
    quote: Quote | None
    quarantined: bool
    failed: bool


class Violation(Model):
    rule: str | None
    code: str
    message: str
    observed: int | str | None = None
    allowed: int | str | None = None


class Answer(Model):
    by: str
    on_behalf_of: str | None = None  # the absent approver who named them
    approved: bool
    reason: str
    at: datetime


class Approval(Model):
    group: str
    needed: int
    deadline: datetime
    digest: str
    reasons: list[Violation]
    answers: list[Answer]


class ProductName(Model):
    """A product as it was when ordered. Its text is the seller's: data, never instructions."""

    id: str
    sku: str
    title: str


class Outcome(Cart):
    """What the rules make of a cart. A dry run gives this much, and an order more."""

    state: State
    summary: str
    next: Literal["wait", "pay", "requote", "stop"] | None
    products: list[ProductName] = []
    ship_to: str | None = None
    violations: list[Violation]
    approval: Approval | None
    decimals: int | None = None  # how many digits are minor; a 0.1 server does not say


class Fulfilment(Model):
    """What came of the purchase order. `tracking` and `note` are the seller's text."""

    state: Literal["sent", "accepted", "declined", "shipped", "received", "closed"]
    sent_at: datetime | None
    shipped: dict[str, int]
    received: dict[str, int]
    tracking: str | None
    note: str | None
    owed: int


class Payout(Model):
    """What the supplier is owed. `due_at` is None until the goods have come."""

    id: str
    state: Literal["scheduled", "due", "sent", "paid", "failed", "returned", "cancelled"]
    method: str
    amount: int
    due_at: datetime | None
    reference: str | None


class Order(Outcome):
    id: str
    final: bool
    payment: dict[str, Any] | None
    receipt: str | None
    kind: str = "signed"
    merchant: str | None = None
    pay_by: datetime | None = None
    charged: int | None = None  # once settled; at an outside shop it may be less than `total`
    refunded: int
    purchase_order: str | None = None
    fulfilment: Fulfilment | None = None
    payout: Payout | None = None
    seller_id: str
    agent_id: str
    mandate_id: str
    errand_id: str
    quote_id: str
    idempotency_key: str
    created_at: datetime

    @property
    def paid(self) -> bool:
        """Whether the wallet was charged. `payout` says whether the supplier has the money."""
        return self.state == "SETTLED"


class Card(Model):
    """A single-use card. Only `get_secret_value()` shows `number` and `cvc`."""

    model_config = ConfigDict(hide_input_in_errors=True)

    number: SecretStr
    cvc: SecretStr
    exp_month: int
    exp_year: int
    brand: str
    name: str
    billing_address: dict[str, str | None]
    url: str
    amount: int
    currency: str
    pay_by: datetime


class Receipt(Model):
    """The claims of a receipt whose signature has been checked. `sub` is the agent."""

    aud: str
    sub: str
    order: str
    seller: str
    total: int
    currency: str
    rail: str
    sandbox: bool
    iat: int


class Run(Model):
    id: str
    exit: Literal["ordered", "walked_away", "out_of_budget", "stopped", "failed"] | None
    story: list[dict[str, Any]]
    order: Order | None
    usage: dict[str, Any] | None
