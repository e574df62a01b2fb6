from django.db import models
from django.db.models import Q

from kernel.models.accounts import BankAccount
from kernel.models.payouts import Payout, PayoutAttempt


class RazorpayxTransfer(models.Model):
    """Where a payout's latest attempt stands at RazorpayX. Its wallet's lock guards it."""

    payout = models.OneToOneField(Payout, models.PROTECT, primary_key=True, related_name="+")
    attempt = models.ForeignKey(
        PayoutAttempt, models.PROTECT, null=True, related_name="+", db_index=False
    )
    from_account = models.ForeignKey(
        BankAccount, models.PROTECT, null=True, related_name="+", db_index=False
    )
    key_id = models.CharField(max_length=100, blank=True, help_text="The key it was made under.")
    requests = models.PositiveIntegerField(default=0, help_text="Counted before each one goes.")
    requested_at = models.DateTimeField(null=True, help_text="Of the last.")
    refusal = models.TextField(blank=True, help_text="Once there is one, nothing is resent.")
    remote_id = models.CharField(max_length=64, blank=True)
    status = models.CharField(max_length=40, blank=True, help_text="As RazorpayX last gave it.")

    ask_at = models.DateTimeField(null=True, help_text="When to ask next, if ever.")
    failing_since = models.DateTimeField(null=True)
    trouble = models.TextField(blank=True, help_text="What kept its last turn from succeeding.")

    class Meta:
        indexes = [
            models.Index(fields=["ask_at"], condition=Q(ask_at__isnull=False), name="transfer_due")
        ]

    def __str__(self) -> str:
        return self.remote_id or self.payout_id
