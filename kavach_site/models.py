from django.db import models


class LatencyBucket(models.Model):
    """How many requests to one route fell in one bucket, summed over every web process."""

    method = models.CharField(max_length=10)
    route = models.CharField(max_length=200)
    up_to_ms = models.PositiveIntegerField()
    requests = models.PositiveBigIntegerField(default=0)
    seconds = models.FloatField(default=0)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["method", "route", "up_to_ms"], name="one_bucket")
        ]

    def __str__(self) -> str:
        return f"{self.method} {self.route} up to {self.up_to_ms} ms"
