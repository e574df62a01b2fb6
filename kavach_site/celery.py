"""The Celery app. Declare tasks with `shared_task` in an app's `tasks` module or package."""

import os
import pkgutil
from importlib import import_module
from importlib.util import find_spec

from celery import Celery, signals

APPS = ("marketplace", "kernel", "approvals", "agents", "kavach_site")

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kavach_site.settings")

app = Celery("kavach")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # `shared_task` looks the app up for each thread


@signals.import_modules.connect
def _import_tasks(**_: object) -> None:
    for name in (f"{package}.tasks" for package in APPS):
        if find_spec(name):
            for module in pkgutil.iter_modules(getattr(import_module(name), "__path__", [])):
                import_module(f"{name}.{module.name}")
