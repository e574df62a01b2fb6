from django.db import models
from django.urls import reverse

NIGHTLY_TASK = "agents.evals.nightly"


class Evaluation(models.Model):
    """One eval and its scorecard. Its trials ran in a scratch database, which is gone."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        PASSED = "passed"
        FAILED = "failed"

    # No user name holds a colon.
    SCHEDULE = "kavach:schedule"
    COMMAND = "kavach:shell"

    wallet = models.CharField(max_length=64, blank=True, help_text="Empty for the default policy.")
    spec = models.JSONField(help_text="An `agents.lab.evals.spec.Spec`.")
    slot = models.DateTimeField(null=True, help_text="When the schedule had it due.")
    started_by = models.CharField(max_length=150)

    status = models.CharField(max_length=8, choices=Status.choices, default=Status.QUEUED)
    percent = models.SmallIntegerField(default=0)
    summary = models.TextField(blank=True)
    scorecard = models.JSONField(null=True, help_text="An `agents.lab.evals.scorecard.Scorecard`.")

    created_at = models.DateTimeField()
    heard_at = models.DateTimeField(help_text="When it was last queued, or made progress.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "eval"
        constraints = [models.UniqueConstraint(fields=["wallet", "slot"], name="eval_once_a_slot")]

    def __str__(self) -> str:
        return f"Eval {self.pk} of {self.subject}"

    @property
    def path(self) -> str:
        return reverse("admin:agents_evaluation_change", args=[self.pk])

    @property
    def subject(self) -> str:
        return f"wallet {self.wallet}" if self.wallet else "the default policy"
