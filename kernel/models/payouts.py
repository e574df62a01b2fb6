from typing import TypeAlias

from django.db import models
from django.db.models import Q

from kernel.models.accounts import BankAccount
from kernel.models.bank import PayoutBatch
from kernel.models.orders import Order
from kernel.models.wallets import Wallet
from kernel.money import MAX_AMOUNT

# A payout's id is this and its purchase's.
PAYOUT_PREFIX = "pay_"


class PayoutState(models.TextChoices):
    SCHEDULED = "scheduled"
    DUE = "due"
    SENT = "sent"
    PAID = "paid"
    FAILED = "failed"
    RETURNED = "returned"
    CANCELLED = "cancelled"


class Payout(models.Model):
    """What a settled order owes its supplier. Its wallet's lock guards it and its attempts."""

    State: TypeAlias = PayoutState

    # The same for a purchase and for its retry after a restore.
    id = models.CharField(primary_key=True, max_length=64)
    order = models.OneToOneField(Order, models.PROTECT, related_name="payout")
    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="payouts", db_index=False)
    method = models.CharField(max_length=16)
    state = models.CharField(max_length=10, choices=State.choices)
    amount = models.BigIntegerField(help_text="The total, less refunds made while it was unsent.")
    account = models.ForeignKey(
        BankAccount, models.PROTECT, null=True, related_name="+", db_index=False
    )
    # The seller's account when the order was allowed, or when a person last chose between them.
    account_seen = models.ForeignKey(
        BankAccount, models.PROTECT, null=True, related_name="+", db_index=False
    )
    net_days = models.PositiveSmallIntegerField()
    due_at = models.DateTimeField(null=True, help_text="Empty until the goods have come.")
    reference = models.CharField(max_length=140, blank=True, help_text="Of the transfer.")
    changed_at = models.DateTimeField(help_text="When it reached its state.")

    class Meta:
        indexes = [models.Index(fields=["state", "wallet", "due_at"], name="payout_by_state")]
        constraints = [
            models.CheckConstraint(
                condition=Q(amount__range=(1, MAX_AMOUNT)) | Q(amount=0, state="cancelled"),
                name="payout_amount_in_range",
            )
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def unsent(self) -> bool:
        return self.state in UNSENT

    @property
    def purchase_id(self) -> str:
        return self.id.removeprefix(PAYOUT_PREFIX)


# The company has the money, and owes it.
UNSENT = frozenset(
    {Payout.State.SCHEDULED, Payout.State.DUE, Payout.State.FAILED, Payout.State.RETURNED}
)


class PayoutAttempt(models.Model):
    """One try at a payout: one line of one file, or one call. It is stored before it is sent."""

    class State(models.TextChoices):
        SENT = "sent"
        PAID = "paid"
        FAILED = "failed"
        RETURNED = "returned"

    # Its id at the rail: the purchase's, a hyphen and `number`, in at most 35 characters.
    key = models.CharField(primary_key=True, max_length=35)
    payout = models.ForeignKey(Payout, models.PROTECT, related_name="attempts", db_index=False)
    number = models.PositiveSmallIntegerField()
    batch = models.ForeignKey(PayoutBatch, models.PROTECT, null=True, related_name="attempts")
    amount = models.BigIntegerField()
    account = models.ForeignKey(
        BankAccount, models.PROTECT, null=True, related_name="+", db_index=False
    )
    state = models.CharField(max_length=10, choices=State.choices)
    reference = models.CharField(max_length=140, blank=True)
    reason = models.TextField(blank=True, help_text="Why it failed or came back.")
    sent_at = models.DateTimeField()

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["payout", "number"], name="attempt_numbered_once"),
            models.UniqueConstraint(
                fields=["payout"], condition=Q(state__in=["sent", "paid"]), name="one_live_attempt"
            ),
        ]

    def __str__(self) -> str:
        return self.key


class UnmatchedPayment(models.Model):
    """Money that a rail says has moved, and that no payout was waiting to hear of."""

    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="+", db_index=False)
    rail_id = models.CharField(max_length=200, help_text="The rail's own name for the movement.")
    key = models.CharField(max_length=35, blank=True, help_text="The attempt that it names.")
    purchase_id = models.CharField(max_length=35, blank=True, db_index=True)
    debit = models.BooleanField(help_text="Money left the company's account.")
    pending = models.BooleanField(default=False, help_text="It is to leave, and has not yet.")
    amount = models.BigIntegerField()
    currency = models.CharField(max_length=3)
    account = models.CharField(max_length=64, blank=True, help_text="A keyed hash of the payee's.")
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField()
    matched = models.BooleanField(default=False, help_text="A payout has since been paid by it.")
    closed_at = models.DateTimeField(null=True)
    closed_by = models.CharField(max_length=150, blank=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["wallet"], condition=Q(closed_at=None), name="unmatched")]
        constraints = [models.UniqueConstraint(fields=["wallet", "rail_id"], name="unmatched_once")]

    def __str__(self) -> str:
        return self.rail_id
