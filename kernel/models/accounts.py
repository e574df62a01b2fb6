from django.db import models

from kernel.models.base import AppendOnly


class BankAccount(AppendOnly):
    """Where money is sent to or from. A changed account is another row."""

    class Kind(models.TextChoices):
        IBAN = "iban", "IBAN"
        IFSC = "ifsc", "Account number and IFSC"
        UPI = "upi", "UPI address"
        RAZORPAYX = "razorpayx", "RazorpayX account"

    # A keyed hash of its details, so that the log can name an account without disclosing it.
    id = models.CharField(primary_key=True, max_length=64)
    kind = models.CharField(max_length=10, choices=Kind.choices)
    masked = models.CharField(max_length=100)
    encrypted = models.TextField()

    def __str__(self) -> str:
        return self.masked
