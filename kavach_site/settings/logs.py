"""One log on standard error, as text or as JSON lines."""

from kavach_site.settings.env import env

_FORMATTERS = {"text": "TextFormatter", "json": "JsonFormatter"}
_LEVEL = env.KAVACH_LOG_LEVEL.upper()

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "kavach": {
            "()": f"kavach_site.operations.logs.{_FORMATTERS[env.KAVACH_LOG_FORMAT]}",
            "secrets": env.secrets(),
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "kavach"}},
    # Libraries say little, since their detailed lines quote requests and task arguments.
    "root": {"handlers": ["stderr"], "level": "ERROR" if _LEVEL == "ERROR" else "WARNING"},
    "loggers": {
        **{
            name: {"level": _LEVEL}
            for name in ("agents", "approvals", "kavach_site", "kernel", "marketplace")
        },
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # each request has its line already
    },
}
