"""Apps, middleware, templates and what it takes to face a network."""

from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
from django.utils.functional import SimpleLazyObject

from kavach_site.secret import secret_key
from kavach_site.settings.env import env

# Lets annotations such as `ModelAdmin[Order]` run.
django_stubs_ext.monkeypatch()

DEBUG = env.KAVACH_DEBUG
SECRET_KEY = SimpleLazyObject(lambda: secret_key(env.KAVACH_HOME))
ROOT_URLCONF = "kavach_site.urls"
ASGI_APPLICATION = "kavach_site.asgi.application"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "kavach_site",
    "unfold.apps.BasicAppConfig",
    "unfold.contrib.filters",
    "unfold.contrib.forms",
    "kavach_site.console.apps.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "channels",
    "csp",
    "django_celery_beat",
    "django_typer",
    "ninja",  # serves the API browser's scripts, which would otherwise come from a CDN
    "marketplace",
    "kernel",
    "approvals",
    "agents",
]

MIDDLEWARE = [
    "kavach_site.operations.middleware.RequestMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

# A wheel carries the templates inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent.parent
_INSTALLED = (_PACKAGE / "templates").is_dir()
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [(_PACKAGE if _INSTALLED else _PACKAGE.parent) / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # so there is no `collectstatic` step

# The largest request bodies, in bytes. Only the console takes uploads.
KAVACH_MAX_BODY = 1024 * 1024
KAVACH_MAX_UPLOAD = 100 * 1024 * 1024
KAVACH_HTTP_THREADS = env.KAVACH_HTTP_THREADS

_PUBLIC_HOST = urlsplit(env.KAVACH_BASE_URL).hostname or ""
ALLOWED_HOSTS = [
    f"[{_PUBLIC_HOST}]" if ":" in _PUBLIC_HOST else _PUBLIC_HOST,
    *env.KAVACH_ALLOWED_HOSTS,
    "localhost",
    "127.0.0.1",
    "[::1]",
]
CSRF_TRUSTED_ORIGINS = [env.KAVACH_BASE_URL]

KAVACH_TLS_PROXY = env.KAVACH_TLS_PROXY
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if KAVACH_TLS_PROXY else None
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = KAVACH_TLS_PROXY
SECURE_REDIRECT_EXEMPT = [r"^health$", r"^metrics$"]  # probes reach each process directly
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if KAVACH_TLS_PROXY else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = KAVACH_TLS_PROXY
