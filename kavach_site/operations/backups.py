"""One zip file with the database and the keys. Neither is of use without the other."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import zlib
from contextlib import closing
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from kavach_site.home import home_lock
from kernel.access import SHELL
from kernel.errors import ConflictError, InvalidError, UnavailableError
from kernel.orders.waiting import orders_reconsider
from kernel.services.audit_watch import mark_forget
from kernel.services.freezes import freeze_restored
from kernel.services.keys import key_file, key_origin
from kernel.services.reconciliation import payouts_hold_for_restore

_DUMPS = {"sqlite": "kavach.sqlite3", "postgresql": "kavach.pgdump"}


def backup_write(*, target: Path) -> None:
    """Takes a consistent snapshot, so the server may keep running."""
    if target.exists():
        raise ConflictError("file_exists", f"{target} exists already; choose another name.")
    if not target.parent.is_dir():
        raise InvalidError("no_folder", f"There is no folder {target.parent}.")
    if not connection.introspection.table_names():
        raise ConflictError("nothing_to_back_up", "The database is empty; check KAVACH_HOME.")
    key_origin()  # refuses if the keys are missing
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        dump, draft = Path(scratch, _DUMPS[connection.vendor]), Path(scratch, "backup.zip")
        _dump(dump)
        draft.touch(mode=0o600)
        with ZipFile(draft, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.write(dump, dump.name)
            # After the database, so that they include any key that signed something in it.
            for key in sorted(filter(Path.is_file, key_file().parent.iterdir())):
                archive.write(key, f"keys/{key.name}")
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(target)


def backup_restore(*, source: Path, frozen: bool = False) -> None:
    """Only into an empty installation, so that it can never destroy one."""
    with home_lock("setup"), tempfile.TemporaryDirectory(dir=settings.KAVACH_HOME) as scratch:
        if connection.introspection.table_names() or key_file().exists():
            raise ConflictError(
                "not_empty",
                "This installation has data or keys already. Restore with KAVACH_HOME set to a "
                "new folder and, on PostgreSQL, DATABASE_URL to a new database.",
            )
        _unpack(source, Path(scratch))
        _load(Path(scratch, _DUMPS[connection.vendor]))
        # Before the keys, so that a restore cut short can pay nothing.
        payouts_hold_for_restore()
        mark_forget()
        if frozen:
            freeze_restored()
        keys = key_file().parent
        keys.mkdir(mode=0o700, exist_ok=True)
        for key in Path(scratch, "keys").iterdir():
            key.chmod(0o600)
            key.replace(keys / key.name)
        if frozen:
            # A freeze refuses the orders that wait, and deciding them takes today's tables.
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
            orders_reconsider(actor=SHELL)


def _unpack(source: Path, folder: Path) -> None:
    dump = _DUMPS[connection.vendor]
    try:
        with ZipFile(source) as archive:
            names = set(archive.namelist())
            if f"keys/{key_file().name}" not in names or names.isdisjoint(_DUMPS.values()):
                raise BadZipFile("it lacks the keys or the database")
            if dump not in names:
                raise InvalidError(
                    "other_database",
                    f"{source} is from the other kind of database; a backup of SQLite needs "
                    "DATABASE_URL unset, and one of PostgreSQL needs it set.",
                )
            keys = [name for name in names if PurePosixPath(name).parent.name == "keys"]
            archive.extractall(folder, [dump, *keys])
    except (BadZipFile, EOFError, RuntimeError, zlib.error) as error:
        raise InvalidError(
            "invalid_backup", f"{source} is damaged or is not a Kavach backup: {error}."
        ) from None


def _dump(dump: Path) -> None:
    if connection.vendor == "postgresql":
        _run_postgresql_tool("pg_dump", "--format=custom", f"--file={dump}")
        return
    with closing(sqlite3.connect(dump)) as copy, connection.wrap_database_errors:
        connection.connection.backup(copy)


def _load(dump: Path) -> None:
    if connection.vendor == "postgresql":
        options = "--single-transaction", "--no-owner", "--no-privileges"
        _run_postgresql_tool("pg_restore", *options, str(dump))
        return
    with closing(sqlite3.connect(dump)) as copy, connection.wrap_database_errors:
        copy.backup(connection.connection)


def _run_postgresql_tool(tool: str, *arguments: str) -> None:
    from psycopg.conninfo import make_conninfo  # SQLite's users never load psycopg

    if shutil.which(tool) is None:
        raise UnavailableError("tool_missing", f"Install PostgreSQL's client tools to get {tool}.")
    # The password goes in the environment, because anyone can list a process's arguments.
    options = connection.get_connection_params()
    env = os.environ | ({"PGPASSWORD": options["password"]} if options.get("password") else {})
    for name in ("context", "cursor_factory", "password", "prepare_threshold"):
        options.pop(name, None)
    command = [tool, "--no-password", f"--dbname={make_conninfo(**options)}", *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise UnavailableError("tool_failed", done.stderr.strip())
