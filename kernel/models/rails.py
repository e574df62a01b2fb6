from django.db import models
from django.db.models import F, Q

from kernel.models.orders import Order


class RailOrder(models.Model):
    """An order's counterpart at an outside rail. Its wallet's lock guards it and its payments."""

    order = models.OneToOneField(Order, models.PROTECT, primary_key=True, related_name="rail_order")
    reference = models.CharField(  # noqa: DJ001 (several unanswered ones must not collide)
        max_length=64, unique=True, null=True, help_text="The rail's id, once it has answered."
    )
    key_id = models.CharField(max_length=100, blank=True, help_text="The key it was made under.")
    page_token = models.CharField(max_length=64, unique=True)
    pay_by = models.DateTimeField()
    create_sent_at = models.DateTimeField(null=True, help_text="Stored before the request goes.")

    ask_at = models.DateTimeField(null=True, help_text="When to ask the rail next, if ever.")
    failing_since = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["ask_at"], condition=Q(ask_at__isnull=False), name="rail_due")
        ]

    def __str__(self) -> str:
        return self.reference or self.order_id


class RailPayment(models.Model):
    """A payer's money that Kavach has dealt with. Failed attempts leave no row."""

    class Fate(models.TextChoices):
        SETTLED = "settled", "Paid for the order"
        UNCAPTURED = "uncaptured", "Not captured"
        STRAY = "stray", "Taken, but pays for nothing"

    id = models.CharField(primary_key=True, max_length=64)
    order = models.ForeignKey(Order, models.PROTECT, related_name="rail_payments")
    amount = models.BigIntegerField()
    currency = models.CharField(max_length=3)
    fate = models.CharField(max_length=10, choices=Fate.choices)
    returned = models.BigIntegerField(default=0)
    return_key = models.CharField(
        max_length=40, blank=True, help_text="Set while stray money is being sent back."
    )
    created_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["order"], condition=Q(fate="settled"), name="one_payment_settles"
            ),
            models.CheckConstraint(
                condition=Q(returned__range=(0, F("amount"))), name="returned_within_payment"
            ),
        ]

    def __str__(self) -> str:
        return self.id


class RailIncident(models.Model):
    """Something on a rail that an operator should see."""

    class Kind(models.TextChoices):
        LATE = "late", "Money arrived after the order ended"
        MISMATCH = "mismatch", "A payment does not match its order"
        REFUND_FAILED = "refund_failed", "A refund failed"
        OUTSIDE_REFUND = "outside_refund", "A refund was made outside Kavach"
        KEYS_CHANGED = "keys_changed", "The rail's keys changed"
        UNANSWERED = "unanswered", "The rail cannot be asked"
        PUT_OFF = "put_off", "The rail keeps putting off a capture or a refund"
        UNALLOWED = "unallowed", "A shop took money that was not allowed"
        OTHER_MERCHANT = "other_merchant", "A card was tried at another merchant"
        UNASKED = "unasked", "The card's issuer approved a charge by itself"
        SURPLUS = "surplus", "More came back to a card than was taken"

    order = models.ForeignKey(Order, models.PROTECT, related_name="incidents", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind.choices)
    reference = models.CharField(max_length=64, blank=True, help_text="The payment or refund.")
    payment = models.ForeignKey(RailPayment, models.PROTECT, null=True, related_name="+")
    detail = models.TextField()
    created_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    closed_by = models.CharField(max_length=150, blank=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["id"], condition=Q(closed_at=None), name="incident_open")]
        constraints = [
            models.UniqueConstraint(fields=["order", "kind", "reference"], name="incident_once")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.order_id}"
