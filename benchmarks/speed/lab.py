"""Throwaway installations, each with a process in which the benchmark calls the kernel."""

import multiprocessing
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, ParamSpec, TypeVar
from urllib.parse import urlsplit

import psycopg
from django.db import connection

from benchmarks.faults.stack import Postgres
from benchmarks.speed.company import company_create
from benchmarks.speed.isolation import django_start
from kavach_site.home import pool_close
from tests.support.processes import Installation, Redis

P = ParamSpec("P")
T = TypeVar("T")

Database = Literal["SQLite", "PostgreSQL"]
DATABASES: tuple[Database, ...] = ("SQLite", "PostgreSQL")


@dataclass(frozen=True)
class Site:
    installation: Installation
    _process: ProcessPoolExecutor

    def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call it with Django set up for this installation, always in the same process."""
        return self._process.submit(function, *args, **kwargs).result()


class Lab:
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self._folder = folder
        self._cleanup = cleanup
        self._templates: dict[Database, Installation] = {}

    @contextmanager
    def site(self, database: Database, *, redis: bool = False, **settings: str) -> Iterator[Site]:
        """A copy of the company. Its servers are not started."""
        template = self._template(database)
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self._folder)))
            if database == "PostgreSQL":
                original = urlsplit(template.env["DATABASE_URL"]).path.lstrip("/")
                settings["DATABASE_URL"] = stack.enter_context(self._database(copy_of=original))
            if redis:
                server = Redis(folder)
                stack.callback(server.kill)
                settings["REDIS_URL"] = server.start().url
            installation = Installation(folder, **settings)
            shutil.copytree(template.home, installation.home)
            stack.callback(installation.kill)
            yield stack.enter_context(_site_of(installation))

    def _template(self, database: Database) -> Installation:
        if database not in self._templates:
            folder = self._folder / database
            folder.mkdir()
            url = self._cleanup.enter_context(self._database()) if database == "PostgreSQL" else ""
            template = Installation(folder, DATABASE_URL=url)
            with _site_of(template) as site:
                site.run(company_create)
            self._templates[database] = template
        return self._templates[database]

    @contextmanager
    def _database(self, copy_of: str = "template1") -> Iterator[str]:
        name = f"bench_{secrets.token_hex(6)}"
        with psycopg.connect(self._server_url, autocommit=True) as server:
            server.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of}")
            yield urlsplit(self._server_url)._replace(path=name).geturl()
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")

    @cached_property
    def _server_url(self) -> str:
        data = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kavach-postgres-"))
        server = Postgres(Path(data), self._folder / "postgres.log")
        self._cleanup.callback(server.kill)
        return server.start().url


@contextmanager
def open_lab(folder: Path) -> Iterator[Lab]:
    with ExitStack() as cleanup:
        yield Lab(folder, cleanup)


@contextmanager
def _site_of(installation: Installation) -> Iterator[Site]:
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, django_start, (installation.env,)) as process:
        site = Site(installation, process)
        yield site
        site.run(_disconnect)


def _disconnect() -> None:
    connection.close()
    pool_close()
