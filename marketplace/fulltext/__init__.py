"""The database's own full-text index over the catalog, which the database itself keeps current.

It lives outside the migrations: SQLite drops a table's triggers whenever Django remakes the table,
and PostgreSQL will not alter a column that a generated one depends on.
"""

from collections.abc import Sequence

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations import Migration

from marketplace.fulltext.attributes import plain_name, plain_value
from marketplace.fulltext.base import Index
from marketplace.fulltext.postgres import PostgresIndex
from marketplace.fulltext.sqlite import SqliteIndex
from marketplace.fulltext.words import fold


def current_index(using: str = DEFAULT_DB_ALIAS) -> Index:
    connection = connections[using]
    return SqliteIndex(connection) if connection.vendor == "sqlite" else PostgresIndex(connection)


def prepare_connection(connection: BaseDatabaseWrapper, **_: object) -> None:
    if connection.vendor == "sqlite":
        for function in (fold, plain_name, plain_value):
            name = f"kavach_{function.__name__}"
            connection.connection.create_function(name, 1, function, deterministic=True)


def remove_before_migrating(
    using: str, plan: Sequence[tuple[Migration, bool]] = (), **_: object
) -> None:
    if any(migration.app_label == "marketplace" for migration, _backwards in plan):
        with transaction.atomic(using):
            current_index(using).remove()


def install_after_migrating(using: str, **_: object) -> None:
    index = current_index(using)
    if "marketplace_product" in connections[using].introspection.table_names():
        with transaction.atomic(using):
            if not index.is_installed():
                index.remove()
                index.install()
