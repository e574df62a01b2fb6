from django.db import models
from django.db.models import F, Q

from kernel.models.base import AppendOnly
from kernel.models.orders import Order
from kernel.models.wallets import Wallet
from kernel.money import MAX_AMOUNT

# Where the money that staff put into a wallet comes from, and where a withdrawal goes.
FUNDING_ACCOUNT = "outside:funding"
# Where an unallowed charge goes once an owner has accepted the loss.
WRITTEN_OFF_ACCOUNT = "outside:written-off"


def wallet_account(wallet_id: str) -> str:
    return f"wallet:{wallet_id}"


def payee_account(payee: str) -> str:
    return f"payee:{payee}"


def seller_account(order: Order) -> str:
    """A payee is owed its money. An outside merchant has had it, so nobody must pay it again."""
    return f"merchant:{order.payee}" if order.outside else payee_account(order.payee)


def unallowed_account(wallet_id: str) -> str:
    return f"unallowed:{wallet_id}"


def rail_account(method: str) -> str:
    """Where a payout goes when it leaves the company."""
    return f"outside:{method}"


class LedgerEntry(AppendOnly):
    """One amount, debited from one account and credited to another.

    Both legs are in the one row, so no fault can write half of a transfer. An account's balance
    is its credits less its debits.
    """

    class Kind(models.TextChoices):
        FUNDING = "funding"
        WITHDRAWAL = "withdrawal"
        PAYMENT = "payment"
        REFUND = "refund"
        # Between a payer and an outside rail. Neither touches a wallet.
        COLLECTION = "collection"
        RETURN = "return"
        # Between a payee and the world outside. Nor do these touch a wallet.
        PAYOUT = "payout"
        PAYOUT_RETURN = "payout_return"
        RECOVERY = "recovery"
        FEE = "fee"
        # What a shop took without leave, and what became of it. No wallet covers these.
        UNALLOWED = "unallowed"
        RECOVERED = "recovered"
        WRITE_OFF = "write_off"

    # Derived from the cause, as in `payment:ord_...`, so that no cause can move money twice.
    id = models.CharField(primary_key=True, max_length=100)
    kind = models.CharField(max_length=16, choices=Kind.choices)
    debit = models.CharField(max_length=210)
    credit = models.CharField(max_length=210)
    amount = models.BigIntegerField()
    currency = models.CharField(max_length=3)
    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="entries", db_index=False)
    order = models.ForeignKey(
        Order, models.PROTECT, null=True, related_name="entries", db_index=False
    )
    created_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "ledger entries"
        indexes = [
            models.Index(fields=["wallet", "created_at"], name="entry_statement"),
            models.Index(fields=["order"], name="entry_by_order"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(amount__range=(1, MAX_AMOUNT)) & ~Q(debit=F("credit")),
                name="entry_moves_money",
            )
        ]

    def __str__(self) -> str:
        return self.id

    def record(self) -> dict[str, str | int]:
        """The entry as its audit event states it."""
        return {
            "id": self.id,
            "kind": self.kind,
            "debit": self.debit,
            "credit": self.credit,
            "amount": self.amount,
            "currency": self.currency,
        }


class Hold(models.Model):
    """Funds, mandate budget and stock set aside for an order. It ends once."""

    class Status(models.TextChoices):
        OPEN = "open"
        CAPTURED = "captured"
        RELEASED = "released"

    order = models.OneToOneField(Order, models.PROTECT, primary_key=True, related_name="hold")
    amount = models.BigIntegerField()
    status = models.CharField(max_length=8, choices=Status.choices)
    created_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["created_at"], condition=Q(status="open"), name="hold_open")
        ]

    def __str__(self) -> str:
        return f"Hold for {self.order_id}"


class Refund(models.Model):
    """Money going back for a settled order. On an outside rail it is pending until confirmed."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    id = models.CharField(primary_key=True, max_length=64)
    order = models.ForeignKey(Order, models.PROTECT, related_name="refunds", db_index=False)
    key = models.CharField(max_length=255)
    amount = models.BigIntegerField()
    lines = models.JSONField(default=dict, help_text="Units by product, if it names any.")
    returned = models.JSONField(default=dict, help_text="Those of them that had been received.")
    restores = models.BigIntegerField(
        default=0, help_text="The part that is for missing goods, and goes back to the budget."
    )
    reason = models.TextField()
    by = models.CharField(max_length=150)
    status = models.CharField(max_length=8, choices=Status.choices, default=Status.PENDING)
    rail_reference = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["order", "key"], name="refund_key_once"),
            models.CheckConstraint(condition=Q(amount__gte=1), name="refund_moves_money"),
            models.CheckConstraint(
                condition=Q(restores__range=(0, F("amount"))), name="refund_restores_no_more"
            ),
        ]

    def __str__(self) -> str:
        return self.id
