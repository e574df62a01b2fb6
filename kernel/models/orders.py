from functools import cached_property

from django.contrib.auth.models import User
from django.db import models
from django.db.models import F, Q

from kernel.models.accounts import BankAccount
from kernel.models.addresses import Address
from kernel.models.base import AppendOnly
from kernel.models.errands import Errand, Quote
from kernel.models.mandates import Allowance, Mandate
from kernel.models.parties import Agent
from kernel.models.wallets import Wallet
from kernel.money import MAX_AMOUNT
from kernel.rules.current import ApprovalTerms, Snapshot
from kernel.rules.verdicts import Decision
from kernel.terms import Cart
from marketplace.models import Product, Seller


class State(models.TextChoices):
    DRAFT = "DRAFT"
    RESERVED = "RESERVED"
    AWAITING_APPROVAL = "AWAITING_APPROVAL"
    AUTHORIZED = "AUTHORIZED"
    SETTLED = "SETTLED"
    REFUSED = "REFUSED"
    DENIED = "DENIED"
    EXPIRED = "EXPIRED"
    CANCELLED = "CANCELLED"


HOLDING = frozenset({State.RESERVED, State.AWAITING_APPROVAL, State.AUTHORIZED})
UNPAID = frozenset({State.REFUSED, State.DENIED, State.EXPIRED, State.CANCELLED})
FINAL = UNPAID | {State.SETTLED}


class Order(models.Model):
    """A cart and a payment mandate with the kernel's decision. A waiting one is the request."""

    # Nearly all of its bytes, which a long list does better without.
    DOCUMENTS = (
        "cart_json",
        "cart_token",
        "payment_token",
        "decision_json",
        "shown_json",
        "receipt",
    )

    id = models.CharField(primary_key=True, max_length=64)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="orders", db_index=False)
    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="orders", db_index=False)
    mandate = models.ForeignKey(Mandate, models.PROTECT, related_name="orders", db_index=False)
    errand = models.ForeignKey(Errand, models.PROTECT, related_name="orders", db_index=False)
    seller = models.ForeignKey(Seller, models.PROTECT, related_name="+", db_index=False)
    quote = models.ForeignKey(Quote, models.PROTECT, related_name="orders", db_index=False)
    ship_to = models.ForeignKey(
        Address, models.PROTECT, null=True, related_name="+", db_index=False
    )
    placed_for = models.CharField(
        max_length=150, blank=True, help_text="The person whose chat app placed it."
    )
    idempotency_key = models.CharField(max_length=255)
    request_hash = models.CharField(max_length=43)
    nth_operation = models.IntegerField()
    period = models.DateField(
        null=True, help_text="If its mandate renews, the first day of the period that it counts in."
    )

    kind = models.CharField(max_length=8, default="signed", help_text="Its quote's.")
    cart_json = models.TextField()
    cart_token = models.TextField()
    payment_token = models.TextField()
    total = models.BigIntegerField()
    currency = models.CharField(max_length=3)
    payee = models.CharField(max_length=200)
    bank_account = models.ForeignKey(
        BankAccount, models.PROTECT, null=True, related_name="+", db_index=False
    )
    rail = models.CharField(max_length=16)
    sandbox = models.BooleanField()

    state = models.CharField(max_length=20, choices=State.choices, default=State.DRAFT)
    decision_json = models.TextField(help_text="The latest decision; its events hold them all.")
    rules = models.CharField(
        max_length=100, blank=True, help_text="The rules that refused or escalated it: |GR-6|GR-9|."
    )
    ending = models.TextField(blank=True, help_text="Why it ended unpaid, where no rule says so.")
    # Counted in the wallet's `unreviewed` sum. The sweep clears the mark after 24 hours.
    unreviewed = models.BooleanField(default=False)

    shown_json = models.TextField(blank=True, help_text="The terms that people were asked about.")
    digest = models.CharField(max_length=43, blank=True)
    deadline = models.DateTimeField(null=True)
    tier = models.BigIntegerField(null=True, help_text="Where the tier that was asked starts.")

    rail_reference = models.CharField(max_length=64, blank=True)
    purchase_order = models.CharField(
        max_length=24, blank=True, help_text="Its number, if the order has a fulfilment."
    )
    pay_by = models.DateTimeField(null=True, help_text="When an unpaid outside order expires.")
    shop_reference = models.CharField(max_length=64, blank=True)
    uncharged = models.BigIntegerField(default=0, help_text="What a shop left of the total.")
    receipt = models.TextField(blank=True)
    refunded = models.BigIntegerField(default=0)
    # A copy, so that a list of orders can say how each stands without reading payouts.
    payout_state = models.CharField(max_length=10, blank=True)
    created_at = models.DateTimeField()
    changed_at = models.DateTimeField(help_text="When it reached its state.")

    # Not a column: `kernel.orders.products` reads them from the log, and keeps them here.
    products: tuple[Snapshot, ...] | None = None

    class Meta:
        indexes = [
            models.Index(fields=["agent", "id"], name="order_by_agent"),
            models.Index(fields=["errand"], name="order_by_errand"),
            models.Index(fields=["created_at"], name="order_by_date"),
            models.Index(fields=["state", "deadline"], name="order_by_state"),
            models.Index(
                fields=["changed_at", "id"], condition=Q(digest__gt=""), name="order_asked"
            ),
            models.Index(fields=["wallet", "seller", "state", "changed_at"], name="order_history"),
            models.Index(
                fields=["wallet", "agent"],
                condition=Q(state=State.AWAITING_APPROVAL),
                name="order_waiting",
            ),
            models.Index(
                fields=["wallet", "created_at"],
                condition=Q(unreviewed=True),
                name="order_unreviewed",
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["idempotency_key", "agent"], name="order_key_once"),
            models.UniqueConstraint(
                fields=["quote"], condition=~Q(state=State.REFUSED), name="quote_claimed_once"
            ),
            models.CheckConstraint(
                condition=Q(total__range=(1, MAX_AMOUNT), refunded__range=(0, F("total"))),
                name="order_amounts_in_range",
            ),
            models.CheckConstraint(
                condition=Q(uncharged__range=(0, F("total") - F("refunded"))),
                name="order_refunds_within_charge",
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @cached_property
    def cart(self) -> Cart:
        return Cart.model_validate_json(self.cart_json)

    @property
    def decision(self) -> Decision:
        return Decision.model_validate_json(self.decision_json)

    @property
    def shown(self) -> ApprovalTerms | None:
        return ApprovalTerms.model_validate_json(self.shown_json) if self.shown_json else None

    @cached_property
    def allowance(self) -> Allowance:
        """The budget that it counts against."""
        return self.mandate.allowance(self.period)

    @property
    def outside(self) -> bool:
        """It is from an outside merchant, so its total is only the most that may be charged."""
        return self.kind != "signed"

    @property
    def charged(self) -> int:
        return self.total - self.uncharged if self.state == State.SETTLED else 0

    @property
    def final(self) -> bool:
        return self.state in FINAL

    @property
    def waiting(self) -> bool:
        return self.state == State.AWAITING_APPROVAL


class OrderLine(models.Model):
    """A product of an order that got as far as a hold: the wallet's history, indexed by goods."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        BOUGHT = "bought"
        DENIED = "denied"
        DROPPED = "dropped"

    order = models.ForeignKey(Order, models.PROTECT, related_name="goods", db_index=False)
    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="+", db_index=False)
    product = models.ForeignKey(Product, models.PROTECT, related_name="+", db_index=False)
    quantity = models.IntegerField()
    status = models.CharField(max_length=8, choices=Status.choices)
    changed_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["wallet", "product", "status", "changed_at"], name="line_history")
        ]
        constraints = [models.UniqueConstraint(fields=["order", "product"], name="line_once")]

    def __str__(self) -> str:
        return f"{self.quantity} of {self.product_id}"


class Answer(AppendOnly):
    order = models.ForeignKey(Order, models.PROTECT, related_name="answers", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    by = models.CharField(max_length=150)
    on_behalf_of = models.CharField(max_length=150, blank=True, help_text="Who was away.")
    approved = models.BooleanField()
    reason = models.TextField(blank=True)
    digest = models.CharField(max_length=43)
    via = models.CharField(max_length=16)
    at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["order", "user", "digest"], name="one_answer_to_terms")
        ]

    def __str__(self) -> str:
        return f"{self.by} {'approved' if self.approved else 'denied'} {self.order_id}"


class Notice(models.Model):
    """The outbox: news of an order, committed with it. Whoever passes it on deletes it."""

    class Kind(models.TextChoices):
        REQUESTED = "requested"
        CHANGED = "changed"
        ENDED = "ended"

    order = models.ForeignKey(Order, models.PROTECT, related_name="+", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind.choices)
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.order_id} {self.kind}"
