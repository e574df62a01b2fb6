"""The Celery app. Its tasks are in `kavach_site.tasks`."""

import os
import sys
from typing import Any

from celery import Celery, signals

from kernel.tracing import request_id

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kavach_site.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # `kavach worker` runs them once, itself

_HEADER = "kavach_request_id"


def new_app() -> Celery:
    # Celery puts the current folder first on the path, where any file could shadow a module.
    path = sys.path.copy()
    celery = Celery("kavach", set_as_current=False, include=["kavach_site.tasks"])
    sys.path[:] = path
    celery.config_from_object("django.conf:settings", namespace="CELERY")
    return celery


app = new_app()
app.set_default()


@signals.before_task_publish.connect
def _pass_request_id(headers: dict[str, Any], **_: object) -> None:
    headers[_HEADER] = request_id.get()


@signals.task_prerun.connect
def _adopt_request_id(task: Any, task_id: str, **_: object) -> None:
    if not task.request.is_eager:
        request_id.set(task.request.get(_HEADER) or f"task_{task_id[-12:]}")
