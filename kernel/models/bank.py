"""The files that go to a bank, and what its own files have said."""

from django.db import models

from kernel.models.accounts import BankAccount
from kernel.models.base import AppendOnly
from kernel.models.wallets import Wallet


class PayoutBatch(models.Model):
    """The attempts that went into one payment file. Its wallet's lock guards it."""

    class State(models.TextChoices):
        MADE = "made", "No word from the bank"
        RECEIVED = "received", "Received by the bank"
        ACCEPTED = "accepted", "Accepted by the bank"
        REJECTED = "rejected", "Rejected by the bank"
        WITHDRAWN = "withdrawn", "Withdrawn"

    # The file's `MsgId`, by which a bank names it and knows a second copy.
    id = models.CharField(primary_key=True, max_length=35)
    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="batches")
    from_account = models.ForeignKey(BankAccount, models.PROTECT, related_name="+", db_index=False)
    state = models.CharField(max_length=10, choices=State.choices, default=State.MADE)
    count = models.PositiveIntegerField()
    total = models.BigIntegerField()
    sha256 = models.CharField(max_length=64, help_text="Of its file.")
    created_at = models.DateTimeField()
    created_by = models.CharField(max_length=150)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = "batch"
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return self.id

    @property
    def void(self) -> bool:
        """Its payouts may be sent in another file, so this one must never reach the bank."""
        return self.state in (self.State.REJECTED, self.State.WITHDRAWN)


class PayoutFile(AppendOnly):
    """Built once: a bank would take a rebuilt file for a new one, and pay it again."""

    batch = models.OneToOneField(PayoutBatch, models.PROTECT, primary_key=True, related_name="file")
    encrypted = models.TextField()

    def __str__(self) -> str:
        return self.batch_id


class BankEntry(models.Model):
    """A booking that concerns a payout, kept so that it counts once however often it is told."""

    # A keyed hash of the IBAN, which several wallets may share.
    account = models.CharField(max_length=64)
    key = models.CharField(max_length=35, blank=True, help_text="The attempt that it names.")
    debit = models.BooleanField()
    amount = models.BigIntegerField()
    reference = models.CharField(max_length=35, blank=True, help_text="The bank's own.")
    booked_on = models.DateField(null=True, help_text="Empty if only a return message told of it.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["key", "account", "debit", "amount", "reference", "booked_on"],
                name="bank_entry_once",
            )
        ]

    def __str__(self) -> str:
        return self.reference or self.key


class BankStatement(models.Model):
    """A statement, or one page of it, whose entries have all been read."""

    account = models.CharField(max_length=64)
    name = models.CharField(max_length=35)
    number = models.BigIntegerField(null=True)
    page = models.BigIntegerField()
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField()
    opening = models.BigIntegerField(null=True)
    closing = models.BigIntegerField(null=True)
    unexplained = models.BigIntegerField(help_text="The change of balance that no entry shows.")

    class Meta:
        ordering = ["ends_at", "number", "page"]
        constraints = [
            models.UniqueConstraint(
                fields=["account", "starts_at", "name", "page"], name="bank_statement_once"
            )
        ]

    def __str__(self) -> str:
        return self.name
