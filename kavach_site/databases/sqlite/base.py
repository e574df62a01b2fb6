"""SQLite's own busy handler sleeps and retries, so under load one writer can lose for seconds.

Here each transaction first waits on a lock, which wakes a waiter the moment that it is free.
"""

import fcntl
import threading
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from kernel.errors import UnavailableError

_OLDEST = (3, 35)
_thread_locks: dict[str, threading.Lock] = {}


@cache
def _turn_file(database: str) -> BinaryIO:
    """Open for as long as the process lives, since opening it costs more than locking it."""
    return Path(f"{database}-turn").open("ab", buffering=0)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._turn = ExitStack()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if (version := self.get_database_version()) < _OLDEST:
            raise UnavailableError(
                "sqlite_too_old",
                f"Kavach needs SQLite 3.35 or later, and this is {version[0]}.{version[1]}; "
                "upgrade it, or set DATABASE_URL to use PostgreSQL.",
            )
        return super().get_new_connection(conn_params)

    def _wait_for_turn(self) -> None:
        """Threads queue first, with a time limit; one for each process waits on the file."""
        name = str(self.settings_dict["NAME"])
        among_threads = _thread_locks.setdefault(name, threading.Lock())
        if not among_threads.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
            raise OperationalError("database is locked")
        self._turn.callback(among_threads.release)
        among_processes = _turn_file(name)
        fcntl.flock(among_processes, fcntl.LOCK_EX)
        self._turn.callback(fcntl.flock, among_processes, fcntl.LOCK_UN)

    def _start_transaction_under_autocommit(self) -> None:
        try:
            self._wait_for_turn()
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._turn.close()
            raise

    def _commit(self) -> None:
        # After a failed commit the transaction is still open, and Django rolls it back.
        super()._commit()  # type: ignore[misc]
        self._turn.close()

    def _rollback(self) -> None:
        with self._turn:
            super()._rollback()  # type: ignore[misc]

    def _close(self) -> None:
        with self._turn:
            super()._close()  # type: ignore[misc]
