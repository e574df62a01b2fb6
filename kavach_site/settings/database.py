"""SQLite in KAVACH_HOME, or PostgreSQL when DATABASE_URL is set."""

from typing import Any

import dj_database_url

from kavach_site.settings.env import env


def _sqlite() -> dict[str, Any]:
    return {
        "ENGINE": "kavach_site.databases.sqlite",
        "NAME": env.KAVACH_HOME / "kavach.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": (
                "PRAGMA journal_mode=WAL;PRAGMA synchronous=FULL;"
                # Or INSERT OR REPLACE would get past the append-only triggers.
                "PRAGMA recursive_triggers=ON;"
                # In kB. Each thread has a cache, and any other thread's commit empties it.
                "PRAGMA cache_size=-1000"
            ),
        },
        "TEST": {"NAME": str(env.KAVACH_HOME / "test.sqlite3")},
    }


def _postgresql() -> dict[str, Any]:
    from psycopg import IsolationLevel  # 9 MB, which SQLite has no use for

    database = dict(
        dj_database_url.parse(env.DATABASE_URL, engine="kavach_site.databases.postgresql")
    )
    from_url: Any = database.get("OPTIONS", {})
    database["DISABLE_SERVER_SIDE_CURSORS"] = not env.KAVACH_DB_PREPARE
    database["OPTIONS"] = {
        "connect_timeout": 5,
        "pool": {
            "min_size": 1,
            "max_size": env.KAVACH_DB_POOL_SIZE,
            "timeout": 10,
            "reconnect_timeout": 5,  # then the next request tries afresh, with no long back-off
        },
        "server_side_binding": env.KAVACH_DB_PREPARE,
        "prepare_threshold": 5 if env.KAVACH_DB_PREPARE else None,
        **from_url,
        # A decision must see what committed while it waited for its lock. Named in each BEGIN,
        # so it holds whatever the server's default, and behind a pooler too.
        "isolation_level": IsolationLevel.READ_COMMITTED,
    }
    return database


DATABASE_URL = env.DATABASE_URL
DATABASES = {"default": _postgresql() if DATABASE_URL else _sqlite()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
