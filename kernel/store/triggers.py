"""Triggers that keep every `AppendOnly` table so. They stop accidents, not administrators.

They are installed after each migration, because SQLite drops them when it rebuilds a table.
"""

from django.apps import apps
from django.db.backends.base.base import BaseDatabaseWrapper

from kernel.models.base import AppendOnly

_POSTGRESQL_FUNCTION = """
    CREATE OR REPLACE FUNCTION kavach_append_only() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        RAISE EXCEPTION USING
            MESSAGE = TG_TABLE_NAME || ' is append-only',
            ERRCODE = 'integrity_constraint_violation';
    END $$"""

_CREATE = {
    "sqlite": "CREATE TRIGGER {name} BEFORE {operation} ON {table} "
    "BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END",
    "postgresql": "CREATE OR REPLACE TRIGGER {name} BEFORE {operation} ON {table} "
    "FOR EACH STATEMENT EXECUTE FUNCTION kavach_append_only()",
}
_DROP = {
    "sqlite": "DROP TRIGGER IF EXISTS {name}",
    "postgresql": "DROP TRIGGER IF EXISTS {name} ON {table}",
}
_ACTIVE = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": "SELECT tgname FROM pg_trigger "
    "WHERE tgenabled <> 'D' AND pg_table_is_visible(tgrelid)",
}
_OPERATIONS = {"sqlite": ("UPDATE", "DELETE"), "postgresql": ("UPDATE", "DELETE", "TRUNCATE")}


def triggers_missing(connection: BaseDatabaseWrapper) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(_ACTIVE[connection.vendor])
        active = {name for (name,) in cursor.fetchall()}
    return [name for name in _triggers(connection) if name not in active]


def triggers_install(connection: BaseDatabaseWrapper) -> None:
    triggers = _triggers(connection)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(_POSTGRESQL_FUNCTION)
        for name in triggers_missing(connection):
            cursor.execute(_CREATE[connection.vendor].format(**triggers[name]))


def triggers_drop(connection: BaseDatabaseWrapper) -> None:
    """For tests, which must empty the tables and play an administrator who tampers."""
    with connection.cursor() as cursor:
        for trigger in _triggers(connection).values():
            cursor.execute(_DROP[connection.vendor].format(**trigger))


def _triggers(connection: BaseDatabaseWrapper) -> dict[str, dict[str, str]]:
    existing = set(connection.introspection.table_names())
    tables = [model._meta.db_table for model in apps.get_models() if issubclass(model, AppendOnly)]
    triggers = [
        {"name": f"{table}_no_{operation.lower()}", "table": table, "operation": operation}
        for table in tables
        if table in existing
        for operation in _OPERATIONS[connection.vendor]
    ]
    return {trigger["name"]: trigger for trigger in triggers}
