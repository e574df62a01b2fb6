"""The `kavach` command. Django is imported late, so that help is instant."""

import gc
import io
import os
import sys
from difflib import get_close_matches
from importlib.metadata import PackageNotFoundError, version
from typing import NoReturn

from kavach_site.usage import USAGE

_WITHOUT_HOME = {"verify"}
# These must find the database as it is: a backup, for one, is what precedes an upgrade.
_WITHOUT_MIGRATING = {"backup", "makemigrations", "migrate", "restore", "showmigrations"}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a title's letters
    arguments = sys.argv[1:]
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    try:
        if not arguments or arguments[0] in {"--help", "-h"}:
            print(USAGE)
        elif arguments[0] in {"--version", "version"}:
            print(f"kavach {_version()}")
        else:
            _run(*arguments)
    except KeyboardInterrupt:
        sys.exit(130)


def _version() -> str:
    try:
        return version("kavach")
    except PackageNotFoundError:
        return "(not installed)"


def _fail(sentence: str, status: int = 1) -> NoReturn:
    print(sentence, file=sys.stderr)
    sys.exit(status)


def _start_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kavach_site.settings")
    # What start-up builds lasts as long as the process, so the collector need never look at it.
    gc.disable()
    try:
        django.setup()
    except ImproperlyConfigured as error:
        _fail(str(error))
    gc.freeze()
    gc.enable()


def _run(name: str, *arguments: str) -> None:
    _start_django()

    from django.core.management import get_commands, load_command_class

    from kavach_site import home
    from kavach_site.terminal.command import DATABASE_ERRORS
    from kernel.errors import KavachError
    from kernel.services.installation import database_problem
    from kernel.tracing import request_id
    from marketplace.decimals import decimals_read_from, standard_decimals

    commands = get_commands()
    if name not in commands:
        guess = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, commands, 1))
        _fail(f"There is no command {name!r}.{guess} See `kavach --help`.", status=2)
    request_id.set(f"cli_{os.urandom(8).hex()}")
    try:
        if name in _WITHOUT_HOME or "--help" in arguments:
            decimals_read_from(standard_decimals)
        else:
            home.home_prepare(migrate=name not in _WITHOUT_MIGRATING)
        load_command_class(commands[name], name).run_from_argv(["kavach", name, *arguments])
    except KavachError as error:
        _fail(error.message)
    except DATABASE_ERRORS as error:
        _fail(database_problem(error))
    finally:
        home.pool_close()
