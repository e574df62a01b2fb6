from django.db import models
from django.db.models import Q

from kernel.terms import AddressRef, PostalAddress


class Address(models.Model):
    """A place that goods may be sent to. It is never edited, only erased.

    Tokens and the log name it by `ref`, so this row is the only place that holds its words.
    """

    id = models.CharField(primary_key=True, max_length=64)
    text = models.TextField(blank=True, help_text="JSON with a random salt. Empty once erased.")
    hash = models.CharField(max_length=43, help_text="Of the text.")
    created_at = models.DateTimeField()
    erased_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "addresses"
        constraints = [
            models.CheckConstraint(
                condition=Q(text="", erased_at__isnull=False) | Q(text__gt="", erased_at=None),
                name="erased_address_is_empty",
            )
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def ref(self) -> AddressRef:
        return AddressRef(id=self.id, hash=self.hash)

    @property
    def erased(self) -> bool:
        return self.erased_at is not None

    @property
    def postal(self) -> PostalAddress | None:
        return PostalAddress.model_validate_json(self.text, extra="ignore") if self.text else None

    @property
    def label(self) -> list[str]:
        """Its lines, as on a parcel."""
        postal = self.postal
        return postal.label() if postal else [f"Address {self.id}, since erased"]
