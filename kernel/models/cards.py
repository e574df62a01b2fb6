"""A single-use card and what the network did with it. The wallet's lock guards them all.

No table has the card's number.
"""

from django.db import models
from django.db.models import Q

from kernel.models.orders import Order

# The one rail that can pay an outside merchant.
CARD_RAIL = "card"


class Card(models.Model):
    order = models.OneToOneField(Order, models.PROTECT, primary_key=True, related_name="card")
    key = models.CharField(max_length=64, blank=True, help_text="Stored before the request goes.")
    cardholder = models.CharField(max_length=64, blank=True)
    requested_at = models.DateTimeField(null=True)
    reference = models.CharField(  # noqa: DJ001 (several unanswered ones must not collide)
        max_length=64, unique=True, null=True, help_text="The issuer's id, once it has answered."
    )
    shown = models.BooleanField(default=False, help_text="The agent has been given its number.")
    cancelled = models.BooleanField(default=False)
    attempts = models.IntegerField(
        default=0, help_text="Charges asked for, and checkouts read again."
    )
    last_decline = models.TextField(blank=True)

    ask_at = models.DateTimeField(null=True, help_text="When to ask the issuer next, if ever.")
    failing_since = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["ask_at"], condition=Q(ask_at__isnull=False), name="card_due")
        ]

    def __str__(self) -> str:
        return self.reference or self.order_id


class CardAuthorization(models.Model):
    """A shop's reservation that Kavach or the issuer approved."""

    class Status(models.TextChoices):
        PENDING = "pending"
        ENDED = "ended", "Captured, reversed, expired or not allowed"
        VOID = "void", "Kavach approved it, and the issuer did not"
        CHECK = "check", "A small sum that only checked the card"

    id = models.CharField(primary_key=True, max_length=64)
    order = models.ForeignKey(Order, models.PROTECT, related_name="card_authorizations")
    allowed = models.BigIntegerField(help_text="How much of it Kavach approved, if any.")
    status = models.CharField(max_length=8, choices=Status.choices, default=Status.PENDING)
    request = models.CharField(max_length=64, blank=True, help_text="The last that was approved.")
    decided_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["order"],
                condition=Q(allowed__gt=0, status="pending"),
                name="card_reserved_once",
            )
        ]

    def __str__(self) -> str:
        return self.id


class CardTransaction(models.Model):
    """A capture or a refund that has been booked."""

    id = models.CharField(primary_key=True, max_length=64)
    order = models.ForeignKey(Order, models.PROTECT, related_name="card_transactions")
    amount = models.BigIntegerField(help_text="Below zero, the shop took it.")
    merchant = models.CharField(max_length=64, help_text="Its id on the card network.")

    def __str__(self) -> str:
        return self.id
