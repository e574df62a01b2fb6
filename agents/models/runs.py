from django.db import models
from django.db.models import Q

from kernel.models import Agent, Errand, Mandate, Order
from marketplace.models import Seller


class Leased(models.Model):
    """Work that one worker at a time holds, and that another takes over if the lease runs out."""

    lease = models.CharField(max_length=32, blank=True, help_text="Empty while nobody holds it.")
    due_at = models.DateTimeField(help_text="When the sweep should next see to it.")
    attempts = models.IntegerField(default=0, help_text="Times taken up and not put down.")
    done = models.BooleanField(default=False)
    usage = models.JSONField(default=dict, help_text="What it has used of a model.")

    class Meta:
        abstract = True


class Run(Leased):
    """The built-in buyer doing one errand. Its story is `opening`, each visit's, then `closing`."""

    id = models.CharField(primary_key=True, max_length=64)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="runs")
    mandate = models.ForeignKey(Mandate, models.PROTECT, related_name="runs")
    idempotency_key = models.CharField(max_length=255)
    request_hash = models.CharField(max_length=43)
    key_hash = models.CharField(
        max_length=64, blank=True, help_text="Of the API key that started it, if one did."
    )
    plan = models.JSONField(help_text="What was asked for: an `agents.runs.plan.Plan`.")

    brief = models.JSONField(null=True, help_text="The buyer's reading of the goal.")
    ceiling = models.BigIntegerField(null=True)
    errand = models.OneToOneField(Errand, models.PROTECT, null=True, related_name="run")
    order_request = models.JSONField(null=True, help_text="Stored before it is submitted.")
    order = models.OneToOneField(Order, models.PROTECT, null=True, related_name="run")
    exit = models.CharField(max_length=16, blank=True)

    opening = models.JSONField(default=list)
    closing = models.JSONField(default=list)
    created_at = models.DateTimeField()

    replayed = False  # Whether it was found by its idempotency key, and not just made.

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(done=False), name="run_unfinished"),
            models.Index(fields=["agent", "created_at"], name="run_by_agent"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["idempotency_key", "agent"], name="run_key_once")
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def order_key(self) -> str:
        return f"{self.id}:order"


class Visit(Leased):
    """A run's dealings with one seller. Visits are independent, so workers do them in parallel."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="visits", db_index=False)
    seller = models.ForeignKey(Seller, models.PROTECT, related_name="+", db_index=False)
    position = models.IntegerField()
    notes = models.JSONField(default=dict, help_text="An `agents.runs.notes.Notes`.")
    story = models.JSONField(default=list)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="visit_once")]

    def __str__(self) -> str:
        return f"{self.run_id} at {self.seller_id}"
