"""The servers and processes under test. All are this command's own children, on loopback."""

import os
import pwd
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.faults.lines import Line
from benchmarks.faults.relay import CommitRelay
from tests.support.processes import Installation, Process, Redis, reserved_port

_CHECKOUT = Path(__file__).resolve().parents[2]
_DATABASE_URL = "postgres://kavach@127.0.0.1:{port}/postgres"

# Whatever the caller's environment holds, nothing here reaches an outside service.
_ISOLATED = {
    "EMAIL_HOST_USER": "",
    "KAVACH_ENV_FILE": "",
    "KAVACH_PAYMENT_RAIL": "simulated",
    "KAVACH_USE_LLM": "0",
    "KAVACH_USE_OLLAMA": "0",
    "REDIS_URL": "",
    "no_proxy": "*",
}

_DESK = """
import sys
sys.path.append({checkout!r})
from benchmarks.faults.desk import desk_serve
desk_serve({address!r})
"""


class StackError(Exception):
    """A server cannot be started, or has ended by itself."""


def _program(name: str) -> str:
    """Debian keeps PostgreSQL's server programs off the path."""
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), reverse=True)
    if found := shutil.which(name) or next(iter(installed), None):
        return str(found)
    raise StackError(f"{name} is not installed; install PostgreSQL and Redis, or use --embedded.")


class Postgres(Process):
    """A new cluster in `data`, with the default durability."""

    def __init__(self, data: Path, log: Path) -> None:
        options: dict[str, Any] = {"cwd": data}
        if os.geteuid() == 0:  # PostgreSQL will not run as root
            account = pwd.getpwnam("postgres")
            os.chown(data, account.pw_uid, account.pw_gid)
            options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        initdb = [_program("initdb"), "-U", "kavach", "-A", "trust", "-E", "UTF8", "--no-locale"]
        subprocess.run([*initdb, "-N", data], check=True, stdout=subprocess.DEVNULL, **options)
        self.port = port = reserved_port()
        self.url = _DATABASE_URL.format(port=port)
        server = [_program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        ready = "ready to accept connections"
        super().__init__([*server, "-N", "150"], log=log, ready=ready, **options)

    def kill(self) -> None:
        """Every backend ends at once with no checkpoint, so the next start is a crash recovery."""
        if self.child:
            self.stop(signal.SIGQUIT)


class Stack:
    """Two web processes, two workers and beat on PostgreSQL and Redis, or one `serve` alone.

    Beside either is the operator's desk, which stands for the `kavach` command.
    """

    postgres: Postgres
    redis: Redis

    def __init__(
        self, folder: Path, cleanup: ExitStack, services: dict[str, str], *, embedded: bool
    ) -> None:
        self.embedded = embedded
        servers = {} if embedded else self._start_servers(folder, cleanup)
        self.site = site = Installation(folder, **_ISOLATED | services | servers)
        cleanup.callback(site.kill)
        self.urls = [site.url]
        self.roles = {"web": [site.web]}
        if not embedded:
            port = reserved_port()
            self.urls.append(f"http://127.0.0.1:{port}")
            self.roles = {
                "web": [site.web, site.process("serve", "--port", port, ready=site.web.ready)],
                "worker": [site.worker, site.process("worker", ready=site.worker.ready)],
                "beat": [site.beat],
            }
            site.kavach("migrate", "--skip-checks")
        self.desk_address = str(folder / "desk")
        source = _DESK.format(checkout=str(_CHECKOUT), address=self.desk_address)
        self.desk = site.process("shell", "--no-imports", "-c", source, ready="The desk is open")
        self.roles["desk"] = [self.desk]

    def relay_commits(self, line: Line, cleanup: ExitStack) -> None:
        """One process of each kind then reaches PostgreSQL through it. All would cost too much."""
        relay = cleanup.enter_context(CommitRelay(self.postgres.port, line))
        for processes in self.roles.values():
            processes[-1].env = self.site.env | {
                "DATABASE_URL": _DATABASE_URL.format(port=relay.port)
            }

    def _start_servers(self, folder: Path, cleanup: ExitStack) -> dict[str, str]:
        _program("redis-server")
        data = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kavach-postgres-")))
        self.postgres, self.redis = Postgres(data, folder / "postgres.log"), Redis(folder)
        for server in (self.postgres, self.redis):
            cleanup.callback(server.kill)
            server.start()
        return {"DATABASE_URL": self.postgres.url, "REDIS_URL": self.redis.url}

    def ready(self, *processes: Process) -> bool:
        """Whether these processes, or else all, have started. None may have ended unasked."""
        for process in self.site.processes:
            if process.child and (status := process.child.poll()) is not None:
                raise StackError(f"{process.log.stem} ended by itself, with status {status}.")
        return all(each.ready in each.output for each in processes or self.site.processes)

    def select(self, query: str) -> list[dict[str, Any]]:
        """Reads with the bare driver, so that no code of Kavach's comes between."""
        database: Any = (
            sqlite3.connect(self.site.home / "kavach.sqlite3", timeout=60)
            if self.embedded
            else psycopg.connect(self.postgres.url)
        )
        with closing(database):
            cursor = database.execute(query)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]
