from functools import cached_property

from django.db import models
from django.db.models import F, Q
from pydantic import TypeAdapter

from kernel.formats.claims import MandateClaims
from kernel.models.addresses import Address
from kernel.models.parties import Agent
from kernel.models.wallets import Wallet
from kernel.money import MAX_AMOUNT, decimals_of
from kernel.terms import AddressRef, Constraints

_ADDRESS_REFS = TypeAdapter(tuple[AddressRef, ...])


class Mandate(models.Model):
    """A person's signed leave for one agent to spend from one wallet."""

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
        "granted_at",
        "expires_at",
    )

    id = models.CharField(primary_key=True, max_length=64)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="mandates")
    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="mandates")
    granted_by = models.CharField(max_length=150)
    currency = models.CharField(max_length=3)
    budget = models.BigIntegerField()
    per_order = models.BigIntegerField(null=True)
    max_quantity = models.IntegerField(null=True)
    constraints_json = models.TextField()
    ship_to_json = models.TextField(default="[]", help_text="The addresses that it allows.")
    token = models.TextField()
    spent = models.BigIntegerField(default=0)
    held = models.BigIntegerField(default=0)
    granted_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(
                    spent__gte=0,
                    held__gte=0,
                    budget__gte=F("spent") + F("held"),
                    budget__lte=MAX_AMOUNT,
                ),
                name="mandate_not_overspent",
            )
        ]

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
    def decimals(self) -> int:
        return decimals_of(self.currency)

    @property
    def remaining(self) -> int:
        return self.budget - self.spent - self.held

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
        )
