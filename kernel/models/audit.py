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
