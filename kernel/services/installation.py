"""What a database needs besides its tables, and what to do about one that cannot be used."""

from django.contrib.auth.models import Group
from django.db import ProgrammingError, connection

from kernel.access import Role
from kernel.errors import UnavailableError
from kernel.keys import keyring, keyring_create, keyring_path
from kernel.models import Currency, Installation
from kernel.services.currencies import currencies_store
from kernel.store.triggers import triggers_install, triggers_missing


def installation_prepare(**_: object) -> None:
    """Runs after every migration."""
    if Currency._meta.db_table not in connection.introspection.table_names():
        return  # the kernel's own migrations are still to run
    triggers_install(connection)
    for role in Role:
        Group.objects.get_or_create(name=role)
    # Keys are made for a new database only: new keys would orphan an old one's records.
    if not Installation.objects.exists():
        if not keyring_path().exists():
            keyring_create()
        Installation.objects.create(origin=keyring().origin)
    currencies_store()


def installation_missing_triggers() -> list[str]:
    return triggers_missing(connection)


def database_error(error: Exception) -> UnavailableError:
    """What to tell a caller, who must not see the database's own words."""
    if _is_lock_timeout(error):
        message = "Other work held a lock for too long, so this stopped waiting; try it again."
        return UnavailableError("lock_timeout", message)
    message = "The database is busy or away; send the same request again."
    return UnavailableError("database_unavailable", message)


def database_problem(error: Exception) -> str:
    """What to tell the administrator."""
    if _is_lock_timeout(error):
        return database_error(error).message
    cause = str(error).strip().partition("\n")[0]
    if isinstance(error, ProgrammingError) or cause.startswith("no such "):
        return f"The database is not up to date ({cause}); run `kavach migrate`."
    return f"The database cannot be used ({cause}); check DATABASE_URL or KAVACH_HOME."


def _is_lock_timeout(error: Exception) -> bool:
    return getattr(error.__cause__, "sqlstate", None) == "55P03"  # PostgreSQL's lock_not_available
