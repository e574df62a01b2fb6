"""Keeping a benchmark away from the installation of whoever runs it."""

import os
from collections.abc import Mapping
from pathlib import Path

import django

_SETTINGS = (
    "KAVACH_",
    "DATABASE_URL",
    "REDIS_URL",
    "EMAIL_",
    "RAZORPAY_",
    "STRIPE_",
    "ANTHROPIC_",
    "DJANGO_",
)


def leave_own_settings_behind(folder: Path) -> None:
    os.chdir(folder)  # away from any .env file
    for name in list(os.environ):
        if name.startswith(_SETTINGS):
            del os.environ[name]


def django_start(environment: Mapping[str, str]) -> None:
    os.environ.update({"DJANGO_SETTINGS_MODULE": "kavach_site.settings", **environment})
    django.setup()
