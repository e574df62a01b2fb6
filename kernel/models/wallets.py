from functools import lru_cache

from django.db import models
from django.db.models import F, Q

from kernel.models.accounts import BankAccount
from kernel.models.base import AppendOnly
from kernel.money import MAX_AMOUNT, decimals_of
from kernel.rules.policy import Policy

# Written out, since every search and offer reads it and the ORM is slow to compile it.
_REVISION = "SELECT id, document FROM kernel_policyrevision WHERE wallet_id = %s AND revision = %s"


class Currency(AppendOnly):
    """What a stored amount means: with two decimals, 150000 is 1,500.00."""

    code = models.CharField(primary_key=True, max_length=3)
    decimals = models.PositiveSmallIntegerField()

    def __str__(self) -> str:
        return self.code


class Wallet(models.Model):
    """Spending authority in one currency. Its row is the lock that orders all decisions on it."""

    id = models.CharField(primary_key=True, max_length=64)
    currency = models.CharField(max_length=3)
    rail = models.CharField(max_length=16, default="wallet")
    sandbox = models.BooleanField(default=False)
    frozen = models.BooleanField(default=False)
    rules_off = models.CharField(max_length=100, blank=True, help_text="For evals: GR-6 GR-9.")
    payout_method = models.CharField(max_length=16, blank=True)
    from_account = models.ForeignKey(
        BankAccount, models.PROTECT, null=True, related_name="+", db_index=False
    )
    from_name = models.CharField(max_length=70, blank=True, help_text="That account's holder.")
    reconciled_for = models.DateTimeField(null=True, help_text="The last restore that was checked.")
    balance = models.BigIntegerField(default=0)
    held = models.BigIntegerField(default=0)
    # The sum of its orders that are marked `unreviewed`, so that no checkout has to add them up.
    unreviewed = models.BigIntegerField(default=0)
    policy_revision = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(held__gte=0, balance__gte=F("held"), balance__lte=MAX_AMOUNT),
                name="wallet_not_overdrawn",
            ),
            models.CheckConstraint(condition=Q(unreviewed__gte=0), name="wallet_unreviewed_sum"),
            models.CheckConstraint(
                condition=Q(sandbox=True) | Q(rules_off=""), name="live_wallet_has_every_rule"
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def available(self) -> int:
        return self.balance - self.held

    @property
    def decimals(self) -> int:
        return decimals_of(self.currency)

    def current_policy(self) -> Policy:
        [current] = PolicyRevision.objects.raw(_REVISION, [self.id, self.policy_revision])
        return current.policy


class PolicyRevision(AppendOnly):
    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="policies", db_index=False)
    revision = models.PositiveIntegerField()
    document = models.TextField()
    set_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["wallet", "revision"], name="policy_revision_once")
        ]

    def __str__(self) -> str:
        return f"Policy {self.revision} of {self.wallet_id}"

    @property
    def policy(self) -> Policy:
        return read_policy(self.document)


@lru_cache(maxsize=256)
def read_policy(document: str) -> Policy:
    return Policy.model_validate_json(document)
