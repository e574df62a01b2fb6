import json
from functools import cached_property
from typing import Any

from django.db import models

from kernel.models.base import AppendOnly


class Event(AppendOnly):
    """One link of an audit chain. `body` is the record; the other columns only index it."""

    chain = models.CharField(max_length=200)
    seq = models.PositiveIntegerField()
    body = models.TextField()
    hash = models.CharField(max_length=64)
    action = models.CharField(max_length=64)
    actor = models.CharField(max_length=150)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chain", "seq"], name="chain_never_forks")]

    def __str__(self) -> str:
        return f"{self.chain} #{self.seq}"

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.body)["data"])


class UnsealedHead(models.Model):
    """A chain's head as one transaction left it, waiting to be sealed into the Merkle log."""

    chain = models.CharField(max_length=200)
    seq = models.PositiveIntegerField()
    hash = models.CharField(max_length=64)
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.chain} #{self.seq}"


class Leaf(AppendOnly):
    """A chain's head, sealed into the Merkle log."""

    number = models.BigIntegerField(primary_key=True, help_text="From 0, with no gaps.")
    chain = models.CharField(max_length=200)
    seq = models.PositiveIntegerField()
    hash = models.CharField(max_length=64)
    subtrees = models.TextField(help_text="The hashes of the subtrees that end here, by height.")

    class Meta:
        verbose_name_plural = "leaves"
        indexes = [models.Index(fields=["chain", "seq"], name="leaf_by_chain")]

    def __str__(self) -> str:
        return f"Leaf {self.number}"


class Checkpoint(AppendOnly):
    """The kernel's signature on the Merkle log as it stood. `note` is what people keep."""

    size = models.BigIntegerField()
    note = models.TextField()
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Checkpoint of {self.size} leaves"
