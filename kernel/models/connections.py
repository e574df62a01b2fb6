"""Chat apps that act as an agent for one person."""

from django.contrib.auth.models import User
from django.db import models

from kernel.models.parties import Agent


class Assignment(models.Model):
    """An owner's leave for a person to connect apps to an agent."""

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="assignments", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="assignments")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "user"], name="assigned_once")]

    def __str__(self) -> str:
        return f"{self.agent_id} for user {self.user_id}"


class Connection(models.Model):
    """A person's consent to one app. It starts as a code, which is exchanged once for tokens."""

    id = models.CharField(primary_key=True, max_length=64)
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="connections")
    app_hash = models.CharField(max_length=64, help_text="Of the app's client id.")
    app_name = models.CharField(max_length=100, help_text="The app's word.")
    app_host = models.CharField(max_length=255, help_text="Where its code was sent.")

    code_hash = models.CharField(max_length=64, unique=True)
    code_challenge = models.CharField(max_length=128)
    redirect_uri = models.TextField(blank=True, help_text="As the request named it, if it did.")

    access_hash = models.CharField(max_length=64, blank=True, db_index=True)
    access_expires_at = models.DateTimeField(null=True)
    refresh_hash = models.CharField(max_length=64, blank=True, db_index=True)
    spent_refresh_hash = models.CharField(max_length=64, blank=True, db_index=True)

    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.id
