from django.db import models
from django.db.models import F, Q

from marketplace.bounds import MAX_AMOUNT
from marketplace.quantities import price_at


class Seller(models.Model):
    """A shop. What must be trusted about it (key, payee, frozen) is the kernel's to keep."""

    id = models.CharField(primary_key=True, max_length=64)
    name = models.CharField(max_length=200)
    sandbox = models.BooleanField(default=False)
    endpoint = models.URLField(
        max_length=500,
        blank=True,
        help_text="The address of the seller's own service. Empty for a seller that Kavach hosts.",
    )
    domain = models.CharField(
        max_length=200, blank=True, help_text="Set for an outside merchant, which signs nothing."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["domain", "sandbox"], condition=~Q(domain=""), name="merchant_once"
            )
        ]

    def __str__(self) -> str:
        return self.name


class Product(models.Model):
    id = models.CharField(primary_key=True, max_length=64)
    seller = models.ForeignKey(Seller, models.PROTECT, related_name="products")
    source_key = models.CharField(
        max_length=200, help_text="What identifies this product from one import to the next."
    )
    sku = models.CharField("SKU", max_length=200, blank=True)
    title = models.CharField(max_length=500)
    description = models.TextField(blank=True)
    category = models.CharField(max_length=200, blank=True)
    attributes = models.JSONField(default=dict, blank=True)
    category_checked = models.BooleanField(default=False)
    checked_attributes = models.JSONField(
        default=list, blank=True, help_text="Names of the attributes that staff have checked."
    )
    price = models.BigIntegerField()
    unit = models.CharField(
        max_length=200, blank=True, default="", help_text="What one unit is, such as 100 pcs."
    )
    min_quantity = models.IntegerField(default=1)
    order_multiple = models.IntegerField(default=1)
    breaks = models.JSONField(default=list, blank=True, help_text="Lower prices for more units.")
    discount = models.DecimalField(
        max_digits=7, decimal_places=4, default=0, help_text="Percent, already off the prices."
    )
    tax_rate = models.DecimalField(
        max_digits=7, decimal_places=4, null=True, blank=True, help_text="Empty for the seller's."
    )
    price_includes_tax = models.BooleanField(
        null=True, blank=True, help_text="Empty for as the seller's terms say."
    )
    floor_price = models.BigIntegerField(
        null=True, blank=True, help_text="How low a hosted seller may go. Buyers never see it."
    )
    currency = models.CharField(max_length=3)
    stock = models.IntegerField(null=True, blank=True, help_text="Empty where it is not tracked.")
    reserved = models.BigIntegerField(default=0, help_text="Units set aside for open orders.")
    listed = models.BooleanField(default=True, help_text="Only listed products can be bought.")
    verdict = models.JSONField(null=True, editable=False, help_text="The firewall's, on its text.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["seller", "source_key"], name="product_once_per_seller"
            ),
            models.CheckConstraint(
                condition=Q(price__range=(1, MAX_AMOUNT)), name="product_price_in_range"
            ),
            models.CheckConstraint(
                condition=Q(floor_price=None) | Q(floor_price__gte=1, floor_price__lte=F("price")),
                name="product_floor_within_price",
            ),
            models.CheckConstraint(
                condition=Q(reserved__gte=0) & (Q(stock=None) | Q(stock__gte=F("reserved"))),
                name="product_not_oversold",
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def price_at(self, quantity: int) -> int:
        return price_at(quantity, self.price, self.breaks)

    @property
    def available(self) -> int | None:
        return None if self.stock is None else self.stock - self.reserved

    @property
    def seller_texts(self) -> list[str]:
        named = [self.sku, self.title, self.description, self.category, self.unit]
        return [*named, *self.attributes, *self.attributes.values()]


class Review(models.Model):
    product = models.ForeignKey(Product, models.CASCADE, related_name="reviews")
    rating = models.PositiveSmallIntegerField()
    text = models.TextField()
    verified = models.BooleanField(default=False, help_text="Written by someone who bought it.")
    verdict = models.JSONField(null=True, editable=False, help_text="The firewall's, on its text.")

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(rating__range=(1, 5)), name="review_one_to_five"),
        ]

    def __str__(self) -> str:
        return f"{self.rating} of 5 for {self.product_id}"

    @property
    def seller_texts(self) -> list[str]:
        return [self.text]
