"""How a person proves who they are, besides a password."""

from django.contrib.auth.models import User
from django.db import models


class Identity(models.Model):
    """A person as the sign-in provider knows them. Such a person has no password here."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="identity")
    issuer = models.CharField(max_length=255)
    subject = models.CharField(max_length=255)
    groups = models.JSONField(help_text="The roles and groups that their last sign-in mapped to.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="identity_once")]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"


class SecondFactor(models.Model):
    """An authenticator app, and the recovery codes that stand in for it."""

    user = models.OneToOneField(
        User, models.CASCADE, primary_key=True, related_name="second_factor"
    )
    secret = models.TextField(help_text="Encrypted.")
    last_step = models.BigIntegerField(help_text="The half minute of the last code that was used.")
    recovery_hashes = models.JSONField()
    failures = models.PositiveIntegerField(default=0)
    paused_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Second factor of user {self.user_id}"
