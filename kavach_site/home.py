"""Making KAVACH_HOME and its database ready for a command."""

import pkgutil
import zlib
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from filelock import FileLock

from kernel.errors import UnavailableError


def home_lock(purpose: str) -> FileLock:
    return FileLock(settings.KAVACH_HOME / f"{purpose}.lock")


def home_prepare(*, migrate: bool = True) -> None:
    """Create the home and migrate its SQLite database. PostgreSQL is only reached."""
    try:
        settings.KAVACH_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
        if connection.vendor == "postgresql":
            _reach_postgresql()
        elif migrate:
            _migrate_sqlite()
    except OSError as error:
        raise UnavailableError(
            "home_unusable",
            f"KAVACH_HOME ({settings.KAVACH_HOME}) is not a folder that this user can write to: "
            f"{error.strerror}.",
        ) from None


def pool_close() -> None:
    if connection.vendor == "postgresql":
        connection.close_pool()  # type: ignore[attr-defined]


def _reach_postgresql() -> None:
    """Directly, because the pool would retry until its timeout and then hide the cause."""
    with connection.wrap_database_errors:
        connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]


def _schema_stamp() -> int:
    """Changes with the set of migrations, and costs far less than loading them."""
    names = sorted(
        f"{app.label}.{migration.name}"
        for app in apps.get_app_configs()
        for migration in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    )
    return zlib.crc32(" ".join(names).encode()) >> 1  # SQLite stores it as a signed 32-bit number


def _migrate_sqlite() -> None:
    stamp = _schema_stamp()
    # Even the first look is locked: two processes cannot switch a new file to WAL at once.
    with home_lock("setup"), connection.cursor() as cursor:
        if cursor.execute("PRAGMA user_version").fetchone() != (stamp,):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
            cursor.execute(f"PRAGMA user_version = {stamp}")
