"""Periodic work, in seconds. Beat copies these entries into the database when it starts."""

from typing import Any

CELERY_BEAT_SCHEDULER = "kavach_site.scheduler:Scheduler"
CELERY_RESULT_EXPIRES = None  # no results are kept, so beat needs no job to clear them
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    "Expire overdue orders": {"task": "kernel.sweep", "schedule": 5},
    "Send mail and webhooks": {"task": "approvals.notify", "schedule": 2},
    "Warn of payouts and budgets": {"task": "approvals.warn", "schedule": 60},
    "Forget old deliveries": {"task": "approvals.prune", "schedule": 3600},
    "Ask the payment rail": {"task": "kernel.ask_rails", "schedule": 15},
    "Resume stalled runs": {"task": "agents.runs.sweep", "schedule": 5},
    "Seal the audit log": {"task": "kernel.seal", "schedule": 5},
    "Verify the audit log": {
        "task": "kernel.audit",
        "schedule": 3_600,
        "description": "Checks what was written since the last check. Once a week, and after a "
        "failure, it checks the whole log instead.",
    },
    "Watch the evals": {"task": "agents.evals.watch", "schedule": 60},
    "Worker round trip": {"task": "kavach_site.round_trip", "schedule": 5},
}
