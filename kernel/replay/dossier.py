"""All that is known of one order. Its events are the record, and the rest must agree with them.

Times are integer microseconds.
"""

from typing import Annotated, TypeVar

from pydantic import FailFast, JsonValue

from kernel.terms import Record

T = TypeVar("T")
# A list that is read no further than its first fault.
Items = Annotated[list[T], FailFast()]


class Link(Record):
    """An event as it was stored."""

    hash: str
    body: str


class OrderRow(Record):
    id: str
    state: str
    agent: str
    wallet: str
    mandate: str
    errand: str
    seller: str
    payee: str
    idempotency_key: str
    cart: JsonValue
    total: int
    currency: str
    refunded: int
    rail: str
    rail_reference: str
    purchase_order: str = ""
    sandbox: bool
    decision: JsonValue
    ending: str
    digest: str
    deadline: int | None
    created_at: int
    changed_at: int
    ship_to: str | None = None
    kind: str = "signed"
    pay_by: int | None = None
    shop_reference: str = ""
    uncharged: int = 0

    @property
    def charged(self) -> int:
        return self.total - self.uncharged if self.state == "SETTLED" else 0

    period: str | None = None


class MandateTokens(Record):
    intent: str
    cart: str
    payment: str


class QuoteRow(Record):
    id: str
    token: str


class AnswerRow(Record):
    by: str
    approved: bool
    reason: str
    digest: str
    via: str
    at: int
    on_behalf_of: str = ""


class HoldRow(Record):
    amount: int
    status: str


class EntryRow(Record):
    id: str
    kind: str
    debit: str
    credit: str
    amount: int
    currency: str
    wallet: str
    at: int


class RefundRow(Record):
    id: str
    amount: int
    reason: str
    status: str
    rail_reference: str
    lines: dict[str, int] = {}
    returned: dict[str, int] = {}
    restores: int = 0


class FulfilmentRow(Record):
    """The purchase order, what the supplier said of it, and what an operator said had come."""

    pay: str
    net_days: int
    state: str
    issue: int
    sent_at: int | None
    shipments: Items[JsonValue]
    note: str
    received: dict[str, int]
    owed: int


class RailPaymentRow(Record):
    """Money that an outside rail took from a payer."""

    id: str
    amount: int
    currency: str
    settles: bool
    returned: int


class CardAuthorizationRow(Record):
    id: str
    allowed: int


class CardTransactionRow(Record):
    id: str
    amount: int
    merchant: str


class PayoutRow(Record):
    id: str
    method: str
    state: str
    amount: int
    account: str | None
    account_seen: str | None
    net_days: int
    due_at: int | None
    reference: str


class AttemptRow(Record):
    key: str
    number: int
    amount: int
    account: str | None
    state: str
    reference: str
    reason: str


class OrderRecord(Record):
    """The order's own rows and events."""

    order: OrderRow
    mandates: MandateTokens
    quote: QuoteRow
    # Each revision that it was decided under, by number.
    policy: dict[str, JsonValue]
    shown: str
    answers: Items[AnswerRow]
    hold: HoldRow | None
    entries: Items[EntryRow]
    refunds: Items[RefundRow]
    fulfilment: FulfilmentRow | None = None
    rail_payments: Items[RailPaymentRow]
    card: str | None = None
    card_authorizations: Items[CardAuthorizationRow] = []
    card_transactions: Items[CardTransactionRow] = []
    payout: PayoutRow | None = None
    payout_attempts: Items[AttemptRow] = []
    receipt: str
    events: Items[Link]
    # The text behind the hash in the facts, unless it has been erased.
    address: str = ""


class Round(Record):
    round: int
    offer: str
    counter: str
    seller_key: str


class Proof(Record):
    """That a chain's head is leaf number `index` of the log. Hashes are in hexadecimal."""

    chain: str
    seq: int
    hash: str
    index: int
    path: Items[str]


class Dossier(OrderRecord):
    """The order with the talk that led to it, and their place in the signed log."""

    transcript: Items[Round]
    errand_events: Items[Link]
    proofs: Items[Proof]
    checkpoint: str
