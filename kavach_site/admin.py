"""Loads the console's pages.

Their package cannot load them: Unfold imports every template library while it is itself being
imported, and the console's library is built on that package.
"""

from importlib import import_module

from django.contrib import admin
from django.contrib.auth.models import Group, User
from django_celery_beat import models as beat

_PAGES = [
    "orders",
    "payouts",
    "batches",
    "errands",
    "ledger",
    "events",
    "wallets",
    "agents",
    "mandates",
    "addresses",
    "sellers",
    "products",
    "people",
    "schedule",
    "notifications",
    "evals",
    "runs",
]

# The stock pages would save rows with no role checked and nothing logged.
import_module("django.contrib.auth.admin")
import_module("django_celery_beat.admin")
admin.site.unregister(
    [
        User,
        Group,
        beat.PeriodicTask,
        beat.ClockedSchedule,
        beat.CrontabSchedule,
        beat.IntervalSchedule,
        beat.SolarSchedule,
    ]
)

for name in _PAGES:
    import_module(f"kavach_site.console.admin.{name}")
