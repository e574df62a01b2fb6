"""The Celery app. Declare tasks with `shared_task` in an app's `tasks` module or package."""

import os
import pkgutil
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from celery import Celery, signals

from kavach_site import APPS
from kernel.tracing import request_id

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kavach_site.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # `kavach worker` runs them once, itself

_HEADER = "kavach_request_id"


def new_app() -> Celery:
    # Celery puts the current folder first on the path, where any file could shadow a module.
    path = sys.path.copy()
    celery = Celery("kavach", set_as_current=False)
    sys.path[:] = path
    celery.config_from_object("django.conf:settings", namespace="CELERY")
    return celery


app = new_app()
app.set_default()


@signals.import_modules.connect
def _import_tasks(**_: object) -> None:
    for name in (f"{package}.tasks" for package in APPS):
        if find_spec(name):
            for module in pkgutil.iter_modules(getattr(import_module(name), "__path__", [])):
                import_module(f"{name}.{module.name}")


@signals.before_task_publish.connect
def _pass_request_id(headers: dict[str, Any], **_: object) -> None:
    headers[_HEADER] = request_id.get()


@signals.task_prerun.connect
def _adopt_request_id(task: Any, task_id: str, **_: object) -> None:
    if not task.request.is_eager:
        request_id.set(task.request.get(_HEADER) or f"task_{task_id[-12:]}")
