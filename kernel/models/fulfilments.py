from django.db import models
from django.db.models import Q

from kernel.models.orders import Order


class Fulfilment(models.Model):
    """A settled order's purchase order, and what came of it. The wallet's lock guards it."""

    class State(models.TextChoices):
        SENT = "sent"
        ACCEPTED = "accepted"
        SHIPPED = "shipped"
        RECEIVED = "received"
        DECLINED = "declined"
        CLOSED = "closed"

    OPEN = (State.SENT, State.ACCEPTED, State.SHIPPED)

    order = models.OneToOneField(Order, models.PROTECT, related_name="fulfilment")
    state = models.CharField(max_length=8, choices=State.choices, default=State.SENT)
    pay = models.CharField(max_length=10, help_text="The seller's terms, as they then stood.")
    net_days = models.IntegerField()
    issue = models.IntegerField(default=1, help_text="Each reissue ends the link before it.")
    link_hash = models.CharField(max_length=43, unique=True)
    queued = models.BooleanField(default=False, help_text="The outbox has seen this issue.")
    sent_at = models.DateTimeField(null=True, help_text="When this issue was handed over.")

    # The supplier's word: a list of {lines, tracking}, and the last thing that it wrote.
    shipments = models.JSONField(default=list)
    note = models.TextField(blank=True)
    # An operator's word: quantities by product.
    received = models.JSONField(default=dict)
    owed = models.BigIntegerField(default=0, help_text="For missing goods, and not yet back.")
    created_at = models.DateTimeField()
    changed_at = models.DateTimeField(help_text="When there was last news of it.")

    class Meta:
        indexes = [
            models.Index(fields=["state", "changed_at"], name="fulfilment_by_state"),
            models.Index(fields=["id"], condition=Q(queued=False), name="fulfilment_unqueued"),
            models.Index(fields=["id"], condition=Q(owed__gt=0), name="fulfilment_owed"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(owed=0) | Q(owed__gt=0, state__in=["declined", "closed"]),
                name="owed_only_for_missing_goods",
            )
        ]

    def __str__(self) -> str:
        return self.number

    @property
    def number(self) -> str:
        return self.order.purchase_order

    @property
    def open(self) -> bool:
        return self.state in self.OPEN

    @property
    def shipped(self) -> dict[str, int]:
        units: dict[str, int] = {}
        for shipment in self.shipments:
            for product_id, quantity in shipment["lines"].items():
                units[product_id] = units.get(product_id, 0) + quantity
        return units

    @property
    def tracking(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (each["tracking"] for each in self.shipments))))
