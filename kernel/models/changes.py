"""Changes to authority that wait for an owner, and the controls that a company switches on."""

from datetime import date, timedelta
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from pydantic import TypeAdapter

from kernel import clock
from kernel.calendar import company_zone
from kernel.formats import jws
from kernel.formats.events import canonical
from kernel.terms import Record


class Control(models.Model):
    """A control is on while it has a row."""

    class Name(models.TextChoices):
        TWO_PERSON = "two_person", "Two-person control"
        OWN_WALLETS = "own_wallets", "Approvers see only their own wallets"

    name = models.CharField(primary_key=True, max_length=32, choices=Name)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def is_on(cls, name: Name) -> bool:
        return cls.objects.filter(pk=name).exists()


class Effect(Record):
    """One thing that a change does, as an owner is shown it. It holds no secret."""

    action: str
    title: str
    before: dict[str, Any]
    after: dict[str, Any]
    # Of the amounts among the values, which are in minor units.
    currency: str = ""
    # For an edit, how many like it came before, so that one made since shows even if undone.
    revision: int = 0


_EFFECTS = TypeAdapter(tuple[Effect, ...])


class ChangeRequest(models.Model):
    """A call of a service that is made only once an owner has confirmed what it would do."""

    class State(models.TextChoices):
        PENDING = "pending"
        CONFIRMED = "confirmed"
        DECLINED = "declined"
        STALE = "stale"
        EXPIRED = "expired"
        # With the control off. It never waited, and is kept for the other owners to see.
        ALONE = "alone", "Made alone"

    id = models.CharField(primary_key=True, max_length=64)
    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    asked_by = models.CharField(max_length=150, help_text="A person or an agent.")
    author = models.ForeignKey(
        User,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="In whose name it is made: who asked, or the first owner to agree with an agent.",
    )
    effects_json = models.TextField()
    call = models.TextField(blank=True, help_text="Encrypted, and erased once it is answered.")
    secret = models.TextField(blank=True, help_text="Encrypted, until its author collects it.")
    answered_by = models.CharField(max_length=150, blank=True)
    reason = models.TextField(blank=True, help_text="Why it was declined or went stale.")
    digest = models.CharField(max_length=43)
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "change"
        indexes = [
            models.Index(
                fields=["expires_at"], condition=Q(state="pending"), name="change_pending"
            ),
            models.Index(fields=["asked_by", "created_at"], name="change_by_asker"),
        ]

    def __str__(self) -> str:
        return self.id

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        return _EFFECTS.validate_json(self.effects_json)

    @property
    def title(self) -> str:
        return self.effects[0].title

    @property
    def current_state(self) -> State:
        """It expires by the clock, whether or not the sweep has come."""
        overdue = self.state == self.State.PENDING and self.expires_at <= clock.now()
        return self.State.EXPIRED if overdue else self.State(self.state)

    @property
    def pending(self) -> bool:
        return self.current_state == self.State.PENDING

    def computed_digest(self) -> str:
        expires_at = clock.to_micros(self.expires_at)
        return jws.digest(
            canonical([self.id, self.asked_by, self.effects_json, self.call, expires_at])
        )


class Delegation(models.Model):
    """While an approver is away, another may answer in their place."""

    user = models.OneToOneField(User, models.PROTECT, primary_key=True, related_name="absence")
    delegate = models.ForeignKey(User, models.PROTECT, related_name="delegations")
    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.delegate} for {self.user}"

    @classmethod
    def current(cls) -> models.QuerySet["Delegation"]:
        return cls.objects.filter(until__gt=clock.now())

    @property
    def last_day(self) -> date:
        return (self.until - timedelta.resolution).astimezone(company_zone()).date()
