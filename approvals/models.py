"""Where news is sent, and the outbox that sees it there."""

from django.db import models

from approvals.fields import EncryptedField
from kernel import clock
from kernel.models import LedgerEntry, Order


class Topic(models.TextChoices):
    """What a webhook can ask to hear of."""

    REQUESTS = "requests", "New requests and reminders"
    ANSWERS = "answers", "The end of an order that people were asked about"
    ORDERS = "orders", "The end of any other order"
    REFUNDS = "refunds", "Each refund of a settled order"
    PAYOUTS = "payouts", "Orders that Kavach pays out, and each step of their payouts"
    FULFILMENT = "fulfilment", "Each step of a purchase order, from sent to received"
    ALERTS = "alerts", "Alerts for staff, such as a changed payee or a failed audit"


class Webhook(models.Model):
    class Format(models.TextChoices):
        JSON = "json", "JSON event"
        SLACK = "slack", "Slack-compatible text"

    id = models.CharField(primary_key=True, max_length=64)
    name = models.CharField(max_length=200)
    url = EncryptedField("address")  # for Slack, its path is the password
    secret = EncryptedField()
    format = models.CharField(max_length=8, choices=Format.choices, default=Format.JSON)
    topics = models.JSONField(default=list)
    sandbox = models.BooleanField(
        "include the sandbox",
        default=False,
        help_text="Leave this off for a system that moves real money.",
    )
    active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


MAIL = "mail"
# What the lane to a seller's own service starts with.
SELLER_LANE = "seller:"


class Deliveries(models.QuerySet["Delivery"]):
    def withdraw(self) -> None:
        """Give up those that are unsent. It reads first, so that an idle round writes nothing."""
        unsent = self.filter(status__in=Delivery.UNSENT)
        if ids := list(unsent.values_list("id", flat=True)):
            # With no join, or PostgreSQL would not look again at one that is being marked sent.
            still = Delivery.objects.filter(pk__in=ids, status__in=Delivery.UNSENT)
            still.update(status=Delivery.Status.WITHDRAWN, error="")


class Delivery(models.Model):
    """One message for one webhook or one mailbox. It may arrive more than once."""

    class Status(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"
        WITHDRAWN = "withdrawn"

    UNSENT = (Status.PENDING, Status.FAILED)

    id = models.CharField(primary_key=True, max_length=64)
    event = models.CharField(max_length=32)
    order = models.ForeignKey(Order, models.CASCADE, null=True, related_name="+")
    lane = models.CharField(max_length=64, help_text="A webhook's id, or `mail`.")
    to = models.CharField(max_length=254, help_text="A mail address, or a webhook's name.")
    subject = models.TextField()
    body = models.TextField()
    status = models.CharField(max_length=16, choices=Status.choices, default=Status.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField("last error", blank=True)
    due_at = models.DateTimeField(help_text="The next attempt or, once there is none, the last.")
    scheduled_at = models.DateTimeField(default=clock.now, help_text="When `due_at` was set.")
    created_at = models.DateTimeField()

    objects = Deliveries.as_manager()

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(fields=["status", "lane", "due_at"], name="delivery_due"),
            models.Index(fields=["created_at"], name="delivery_by_date"),
        ]

    def __str__(self) -> str:
        return f"{self.event} to {self.to}"


class Lane(models.Model):
    """A lease: one worker at a time sends to a destination, so a dead one holds up no other."""

    name = models.CharField(primary_key=True, max_length=64)
    busy_until = models.DateTimeField()
    resting_until = models.DateTimeField(null=True, help_text="After a 429 or a timeout.")
    scheduled_at = models.DateTimeField(default=clock.now, help_text="When both times were set.")

    def __str__(self) -> str:
        return self.name


class Said(models.Model):
    """A piece of news that has been queued, so that it never is again."""

    key = models.CharField(primary_key=True, max_length=64)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.key


class FeedPosition(models.Model):
    """A live ledger entry's place in `GET /v1/ledger`."""

    number = models.BigIntegerField(primary_key=True, help_text="From 1, with no gaps.")
    entry = models.OneToOneField(LedgerEntry, models.PROTECT, related_name="+")
    cursor = models.CharField(max_length=32, unique=True)

    def __str__(self) -> str:
        return f"Position {self.number}"
