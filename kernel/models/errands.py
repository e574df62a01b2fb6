from functools import cached_property

from django.db import models
from django.db.models import Q

from kernel.formats import jws
from kernel.formats.claims import CounterClaims, OfferClaims
from kernel.models.addresses import Address
from kernel.models.base import AppendOnly
from kernel.models.mandates import Mandate
from kernel.models.parties import Agent
from kernel.models.wallets import Wallet
from kernel.rules.names import rules_in_force
from kernel.rules.policy import Policy
from kernel.terms import Cart, Constraints
from marketplace.models import Product, Seller


class Errand(models.Model):
    """One shopping job under a mandate. Its limits add to the mandate's, never replace them."""

    id = models.CharField(primary_key=True, max_length=64)
    mandate = models.ForeignKey(Mandate, models.PROTECT, related_name="errands")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="errands", db_index=False)
    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="errands", db_index=False)
    ship_to = models.ForeignKey(
        Address, models.PROTECT, null=True, related_name="+", db_index=False
    )
    goal = models.TextField()
    requester = models.CharField(max_length=200, blank=True, help_text="The agent's word.")
    reference = models.CharField(max_length=200, blank=True, help_text="The agent's word.")
    budget = models.BigIntegerField(null=True)
    constraints_json = models.TextField()
    guardrails = models.BooleanField(default=True)
    committed = models.BigIntegerField(default=0, help_text="Spent or held.")
    operations = models.IntegerField(default=0)
    nth_in_hour = models.IntegerField()
    created_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["agent", "wallet", "created_at"], name="errand_pace")]
        constraints = [
            models.CheckConstraint(condition=Q(committed__gte=0), name="errand_committed_sum")
        ]

    def __str__(self) -> str:
        return self.id

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints.model_validate_json(self.constraints_json)

    @cached_property
    def policy(self) -> Policy:
        """Its wallet's, as of when the wallet was read."""
        return self.wallet.current_policy()

    @property
    def rules(self) -> frozenset[str]:
        return rules_in_force(self.guardrails, without=self.wallet.rules_off.split())


class Candidate(AppendOnly):
    """A product that the kernel's search returned to an errand, at the price it then had."""

    errand = models.ForeignKey(Errand, models.PROTECT, related_name="candidates", db_index=False)
    product = models.ForeignKey(Product, models.PROTECT, related_name="+", db_index=False)
    list_price = models.BigIntegerField()
    breaks = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["errand", "product"], name="candidate_once")]

    def __str__(self) -> str:
        return f"{self.product_id} in {self.errand_id}"


class Exchange(models.Model):
    """One round of a transcript: the buyer's signed offer and the seller's signed counter."""

    errand = models.ForeignKey(Errand, models.PROTECT, related_name="exchanges", db_index=False)
    seller = models.ForeignKey(Seller, models.PROTECT, related_name="+", db_index=False)
    round = models.IntegerField()
    offer_token = models.TextField()
    counter_token = models.TextField(blank=True, help_text="Empty until the seller answers.")
    seller_key = models.CharField(max_length=43, blank=True)
    heard = models.TextField(blank=True, help_text="The seller's message after the firewall.")
    quarantined = models.BooleanField(default=False)
    failure = models.TextField(blank=True, help_text="Why no valid answer came.")
    created_at = models.DateTimeField()

    class Meta:
        ordering = ["errand_id", "seller_id", "round"]
        constraints = [
            models.UniqueConstraint(fields=["errand", "seller", "round"], name="round_once")
        ]

    def __str__(self) -> str:
        return f"Round {self.round} with {self.seller_id}"

    @property
    def offer(self) -> OfferClaims:
        return jws.read(self.offer_token, OfferClaims)

    @property
    def counter(self) -> CounterClaims | None:
        """What the seller really said, before the firewall: for auditors, never for the buyer."""
        return jws.read(self.counter_token, CounterClaims) if self.counter_token else None

    @property
    def head(self) -> str:
        """The hash of the transcript up to here."""
        return jws.digest(self.counter_token or self.offer_token)


class Quote(AppendOnly):
    id = models.CharField(primary_key=True, max_length=64)
    kind = models.CharField(max_length=8, default="signed", help_text="Who vouches for it.")
    # A signed quote comes out of an exchange. Any other has the page at which the shop is paid.
    exchange = models.OneToOneField(Exchange, models.PROTECT, null=True, related_name="quote")
    url = models.TextField(blank=True)
    errand = models.ForeignKey(Errand, models.PROTECT, related_name="quotes", db_index=False)
    seller = models.ForeignKey(Seller, models.PROTECT, related_name="+", db_index=False)
    token = models.TextField()
    cart_json = models.TextField()
    goods = models.CharField(max_length=43, help_text="A hash of products, units and currency.")
    total = models.BigIntegerField()
    expires_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["errand", "seller", "goods"], name="quote_rivals")]

    def __str__(self) -> str:
        return self.id

    @cached_property
    def cart(self) -> Cart:
        return Cart.model_validate_json(self.cart_json)
