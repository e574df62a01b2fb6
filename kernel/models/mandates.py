from collections.abc import Iterable
from datetime import date
from functools import cached_property
from zoneinfo import ZoneInfo

from django.db import models
from django.db.models import F, Q, prefetch_related_objects
from pydantic import TypeAdapter

from kernel import clock
from kernel.calendar import Days, period_at
from kernel.formats.claims import MandateClaims
from kernel.models.addresses import Address
from kernel.models.parties import Agent
from kernel.models.wallets import Wallet
from kernel.money import MAX_AMOUNT, decimals_of
from kernel.terms import AddressRef, Constraints

_ADDRESS_REFS = TypeAdapter(tuple[AddressRef, ...])


class Allowance(models.Model):
    """A budget and what has been used of it. The wallet's lock guards it."""

    budget = models.BigIntegerField()
    added = models.BigIntegerField(default=0, help_text="What owners have added to the budget.")
    addition_token = models.TextField(blank=True, help_text="The latest, which states `added`.")
    spent = models.BigIntegerField(default=0)
    held = models.BigIntegerField(default=0)

    class Meta:
        abstract = True

    @property
    def limit(self) -> int:
        return self.budget + self.added

    @property
    def used(self) -> int:
        return self.spent + self.held

    @property
    def remaining(self) -> int:
        return self.limit - self.used


def _not_overspent(name: str) -> models.CheckConstraint:
    return models.CheckConstraint(
        condition=Q(
            added__gte=0,
            spent__gte=0,
            held__gte=0,
            budget__gte=F("spent") + F("held") - F("added"),
            budget__lte=MAX_AMOUNT - F("added"),
        ),
        name=f"{name}_not_overspent",
    )


class Mandate(Allowance):
    """A person's signed leave for one agent to spend from one wallet.

    If it renews, its periods do the counting and its own counters stay at zero: ask `current`.
    """

    # The columns behind `claims`.
    TERMS = (
        "id",
        "agent_id",
        "wallet_id",
        "granted_by",
        "currency",
        "budget",
        "per_order",
        "max_quantity",
        "constraints_json",
        "ship_to_json",
        "merchant_domains",
        "any_merchant",
        "name",
        "every",
        "time_zone",
        "cost_centre",
        "account",
        "granted_at",
        "expires_at",
    )

    id = models.CharField(primary_key=True, max_length=64)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="mandates")
    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="mandates")
    granted_by = models.CharField(max_length=150)
    currency = models.CharField(max_length=3)
    per_order = models.BigIntegerField(null=True)
    max_quantity = models.IntegerField(null=True)
    constraints_json = models.TextField()
    ship_to_json = models.TextField(default="[]", help_text="The addresses that it allows.")
    name = models.CharField(max_length=200, blank=True)
    every = models.CharField(max_length=8, blank=True, help_text="How often the budget renews.")
    time_zone = models.CharField(max_length=64, blank=True, help_text="Of its periods.")
    cost_centre = models.CharField(max_length=200, blank=True)
    account = models.CharField(max_length=200, blank=True)
    merchant_domains = models.TextField(blank=True, help_text="With spaces between them.")
    any_merchant = models.BooleanField(default=False)
    token = models.TextField()
    granted_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [_not_overspent("mandate")]

    def __str__(self) -> str:
        return self.id

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints.model_validate_json(self.constraints_json)

    @cached_property
    def address_refs(self) -> tuple[AddressRef, ...]:
        return _ADDRESS_REFS.validate_json(self.ship_to_json)

    @property
    def ship_to(self) -> tuple[str, ...]:
        return tuple(ref.id for ref in self.address_refs)

    @property
    def addresses(self) -> models.QuerySet[Address]:
        return Address.objects.filter(pk__in=self.ship_to)

    @property
    def merchants(self) -> tuple[str, ...]:
        return tuple(self.merchant_domains.split())

    @property
    def decimals(self) -> int:
        return decimals_of(self.currency)

    @property
    def period(self) -> Days | None:
        """The one that the clock is in, if it renews."""
        return period_at(clock.now(), self.every, self.time_zone) if self.every else None

    def allowance(self, first_day: date | None) -> Allowance:
        """That of the period which starts on this day or, with none, the mandate's own."""
        if first_day is None:
            return self
        stored = (each for each in self.periods.all() if each.first_day == first_day)
        return next(stored, None) or self.unused(first_day)  # `all`, so that a list can prefetch

    def unused(self, first_day: date) -> "Period":
        return Period(mandate=self, first_day=first_day, budget=self.budget)

    @property
    def current(self) -> Allowance:
        """What a new order would count against."""
        period = self.period
        return self.allowance(period.first if period else None)

    @property
    def remaining(self) -> int:
        current = self.current
        return current.limit - current.used

    @property
    def revoked(self) -> bool:
        return self.revoked_at is not None

    def claims(self, audience: str) -> MandateClaims:
        """What its token must say. GR-4 compares the two, so an edited row buys nothing."""
        return MandateClaims(
            aud=audience,
            jti=self.id,
            sub=self.agent_id,
            wallet=self.wallet_id,
            granted_by=self.granted_by,
            currency=self.currency,
            budget=self.budget,
            per_order=self.per_order,
            max_quantity=self.max_quantity,
            constraints=self.constraints,
            iat=int(self.granted_at.timestamp()),
            exp=int(self.expires_at.timestamp()),
            ship_to=self.address_refs,
            merchants=self.merchants,
            any_merchant=self.any_merchant,
            name=self.name or None,
            every=self.every or None,
            time_zone=self.time_zone or None,
            cost_centre=self.cost_centre or None,
            account=self.account or None,
        )


class Period(Allowance):
    """One week, month or quarter of a mandate that renews.

    Its first order or addition makes the row, so no job has to reset anything.
    """

    mandate = models.ForeignKey(Mandate, models.PROTECT, related_name="periods", db_index=False)
    first_day = models.DateField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["mandate", "first_day"], name="period_once"),
            _not_overspent("period"),
        ]

    def __str__(self) -> str:
        return f"{self.mandate_id} from {self.first_day}"

    @property
    def days(self) -> Days:
        mandate = self.mandate
        return Days.containing(self.first_day, mandate.every, ZoneInfo(mandate.time_zone))


def periods_prefetch(mandates: Iterable[Mandate]) -> None:
    """One query for the allowances of a whole list, or none if no mandate in it renews."""
    prefetch_related_objects([each for each in mandates if each.every], "periods")
