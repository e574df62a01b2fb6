"""Starts Django in a scratch home, cut off from the developer's own settings and keys."""

import atexit
import os
import pkgutil
import shutil
import tempfile
from pathlib import Path

import django
import pytest
from django.conf import settings

from marketplace.decimals import decimals_read_from, standard_decimals

SETTING_PREFIXES = (
    "ANTHROPIC_",
    "CELERY_",
    "DEFAULT_FROM_EMAIL",
    "EMAIL_",
    "GUARDRAILS",
    "KAVACH_",
    "OLLAMA_",
    "RAZORPAY_",
    "REDIS_URL",  # tests that need Redis start their own
    "STRIPE_",
)

for name in [name for name in os.environ if name.upper().startswith(SETTING_PREFIXES)]:
    del os.environ[name]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every child process compiles Kavach afresh
home = tempfile.mkdtemp(prefix="kavach-test-")
atexit.register(shutil.rmtree, home, ignore_errors=True)
os.environ.update(
    DJANGO_SETTINGS_MODULE="kavach_site.settings", KAVACH_ENV_FILE=os.devnull, KAVACH_HOME=home
)

settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
settings.WHITENOISE_AUTOREFRESH = True  # or every test client would index the static files
django.setup()
decimals_read_from(standard_decimals)  # until a test database is migrated

pytest.register_assert_rewrite("tests.support")
pytest_plugins = [
    f"tests.support.fixtures.{module.name}"
    for module in pkgutil.iter_modules([str(Path(__file__).parent / "support" / "fixtures")])
]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """A worker that inherited this would load settings before it had a home of its own."""
    del os.environ["DJANGO_SETTINGS_MODULE"]
