"""Real Kavach processes on loopback. tests/support/fixtures/servers.py has the fixtures."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import httpx

from tests.support.fixtures.commands import Finished

KAVACH = [sys.executable, str(Path(__file__).resolve().parents[2] / "manage.py")]
PATIENCE = 90

_reservations: list[socket.socket] = []


def eventually(condition: Callable[[], Any], *, timeout: float = PATIENCE, what: str = "") -> Any:
    """Waits until `condition()` is true, and returns that value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def reserved_port() -> int:
    """A port that nobody else is given, even while its server is down and clients keep dialling."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    if sys.platform == "linux":  # elsewhere the holder would keep the server out too
        _reservations.append(holder)
    else:
        holder.close()
    return port


class Process:
    """A child whose output goes to a file, and which is ready once it prints `ready`."""

    def __init__(self, arguments, *, log: Path, ready: str, env=None, **options: Any):
        self.arguments, self.log, self.ready, self.env = arguments, log, ready, env
        self.options = {"cwd": log.parent, **options}
        self.child: Any = None
        self._offset = 0

    @property
    def output(self) -> str:
        """What it has printed since it last started."""
        return self.log.read_bytes()[self._offset :].decode(errors="replace")

    def launch(self) -> Self:
        with self.log.open("ab") as log:
            self._offset = log.tell()
            self.child = subprocess.Popen(
                self.arguments,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self.options,
            )
        return self

    def wait_until_ready(self) -> Self:
        eventually(lambda: self.ready in self.output or self.child.poll() is not None)
        assert self.child.poll() is None, self.output
        return self

    def start(self) -> Self:
        return self.launch().wait_until_ready()

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Returns the exit status."""
        self.child.send_signal(how)
        return self.child.wait(PATIENCE)

    def kill(self) -> None:
        if self.child:
            self.stop(signal.SIGKILL)


class Redis(Process):
    """Keeps nothing on disk, so starting it again empties it."""

    def __init__(self, folder: Path):
        port = reserved_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        arguments = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        super().__init__(arguments, log=folder / "redis.log", ready="Ready to accept")


class Installation:
    """A home, a database and the processes that serve them. Keywords are settings."""

    def __init__(self, folder: Path, **settings):
        self.folder = folder
        self.home = folder / "home"
        self.port = reserved_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {
            **os.environ,
            "DATABASE_URL": "",
            "KAVACH_HOME": str(self.home),
            "KAVACH_BASE_URL": self.url,
            **{name: str(value) for name, value in settings.items()},
        }
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)
        self.redis = None
        self.processes = []
        self.web = self.process("serve", "--port", self.port, ready="Kavach is listening")
        if self.env.get("REDIS_URL"):
            self.worker = self.process("worker", ready="is running")
            self.beat = self.process("beat", ready="is running")

    def process(self, *arguments: object, ready: str) -> Process:
        """One more `kavach` process, not yet started. It ends with the installation."""
        log = self.folder / f"{arguments[0]}-{len(self.processes)}.log"
        process = Process([*KAVACH, *map(str, arguments)], log=log, ready=ready, env=self.env)
        self.processes.append(process)
        return process

    def kavach(self, *arguments: object, stdin="", check=True, timeout=PATIENCE, **settings):
        """Runs a command against this installation: `.kavach("sellers", "--json").json`."""
        done = subprocess.run(
            [*KAVACH, *map(str, arguments)],
            env=self.env | {name: str(value) for name, value in settings.items()},
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert not check or done.returncode == 0, done.stderr
        return Finished(done.returncode, done.stdout, done.stderr)

    def python(self, source: str) -> Finished:
        """Runs code there with Django set up, which is quicker than a command for each step."""
        return self.kavach("shell", "--no-imports", "-c", f"exec({source!r}, {{}})")

    @property
    def password(self):
        """That of the first user, `admin`, who has every role."""
        return re.search(r"Password +(\S+)", self.web.log.read_text())[1]

    def start(self) -> Self:
        for process in self.processes:
            process.launch()
        for process in self.processes:
            process.wait_until_ready()
        return self

    def restart(self):
        self.web.stop()
        self.web.start()

    def kill(self) -> None:
        for process in self.processes:
            process.kill()
