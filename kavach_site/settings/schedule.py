"""Periodic work. Beat copies these entries into the database when it starts."""

from typing import Any

CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {}
