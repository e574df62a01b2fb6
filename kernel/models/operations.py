from django.db import models
from django.db.models import Q


class Installation(models.Model):
    """The one row that ties this database to its keys, and holds the freeze on everything."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    origin = models.CharField(max_length=200)
    frozen = models.BooleanField(default=False)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_installation")]

    def __str__(self) -> str:
        return self.origin


class Heartbeat(models.Model):
    """When a recurring job, or a restore, last finished, and how."""

    name = models.CharField(primary_key=True, max_length=64)
    at = models.DateTimeField()
    ok = models.BooleanField(default=True)
    detail = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name
