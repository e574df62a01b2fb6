from functools import lru_cache

from django.contrib.auth.models import User
from django.db import models

from kernel.models.accounts import BankAccount
from kernel.terms import SellerTerms
from marketplace.models import Seller


class Agent(models.Model):
    id = models.CharField(primary_key=True, max_length=64)
    key_hash = models.CharField(  # noqa: DJ001 (several revoked keys must not collide)
        max_length=64, unique=True, null=True, help_text="Empty once its API key is revoked."
    )
    public_key = models.CharField(
        max_length=43,
        blank=True,
        help_text="With a key, the agent must sign its own carts and payments.",
    )
    sandbox = models.BooleanField(default=False)
    frozen = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    # Not columns: set when the request came from a person's chat app.
    acting_for = ""
    connection_id = ""

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.id


class SellerAccount(models.Model):
    """What the kernel trusts about a seller, all of it set by staff."""

    seller = models.OneToOneField(Seller, models.PROTECT, primary_key=True, related_name="account")
    public_key = models.CharField(max_length=43)
    payee = models.CharField(max_length=200, help_text="Whom a payment to this seller credits.")
    frozen = models.BooleanField(default=False)
    blocked = models.BooleanField(default=False, help_text="No mandate may buy from it.")
    card_merchants = models.JSONField(
        default=list, blank=True, help_text="The card network's ids that may charge its cards."
    )
    terms_json = models.TextField(default="{}")
    bank_account = models.ForeignKey(
        BankAccount, models.PROTECT, null=True, related_name="+", db_index=False
    )
    account_replaced = models.BooleanField(default=False, help_text="It is not its first account.")

    def __str__(self) -> str:
        return self.seller_id

    @property
    def terms(self) -> SellerTerms:
        return read_terms(self.terms_json)

    @property
    def legal_name(self) -> str:
        return self.terms.legal_name or self.seller.name


read_terms = lru_cache(maxsize=256)(SellerTerms.model_validate_json)


class PersonToken(models.Model):
    """A person's key to the approvers' API."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="api_token")
    token_hash = models.CharField(max_length=64, unique=True)
    issued_at = models.DateTimeField(auto_now=True)
    expires_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"API token of user {self.user_id}"
