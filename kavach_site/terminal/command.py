import json
import sys
from functools import cached_property
from types import TracebackType
from typing import IO, Annotated, Any, NoReturn, cast

import typer
from django.core.management import CommandError
from django.core.serializers.json import DjangoJSONEncoder
from django.db import InterfaceError, OperationalError, ProgrammingError
from django_typer.management import TyperCommand
from rich.console import RenderableType
from typer._click.exceptions import UsageError

from approvals.changes import change_view
from kavach_site.terminal.changes import change_shown
from kavach_site.terminal.output import TextConsole
from kernel.access import Actor, Via, actor_named
from kernel.errors import KavachError
from kernel.services.changes import ChangePendingError
from kernel.services.installation import database_problem
from kernel.text import is_storable, printable

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
AsUser = Annotated[
    str, typer.Option("--as", metavar="USER", help="The person acting, who must hold the role.")
]

DATABASE_ERRORS = (InterfaceError, OperationalError, ProgrammingError)
_PIPE_WIDTH = 200


# Exits with 1 when refused and 2 on bad usage. Under `call_command` it raises instead.
# It has no docstring, which django-typer would print in place of each group's `help`.
class KavachCommand(TyperCommand):
    requires_system_checks = ()
    suppressed_base_arguments = {
        "force_color",
        "hide_locals",
        "no_color",
        "pythonpath",
        "settings",
        "show_locals",
        "skip_checks",
        "traceback",
        "verbosity",
        "version",
    }

    @cached_property
    def console(self) -> TextConsole:
        width = None if self.stdout.isatty() else _PIPE_WIDTH
        return TextConsole(cast(IO[str], self.stdout._out), width=width)

    def actor(self, username: str) -> Actor:
        return actor_named(username, via=Via.CLI)

    def say(self, *parts: RenderableType) -> None:
        """Print for a person, one part below another. A plain string is never wrapped."""
        for part in parts:
            self.console.print(part, soft_wrap=isinstance(part, str))

    def report(self, value: object, *for_people: RenderableType, as_json: bool) -> None:
        if as_json:
            self.stdout.write(json.dumps(value, cls=DjangoJSONEncoder, indent=2))
        else:
            self.say(*for_people)

    def warn(self, *sentences: str) -> None:
        for sentence in sentences:
            self.stderr.write(printable(sentence), style_func=str)

    def fail(self, sentence: str, *, status: int = 1) -> NoReturn:
        if not self._called_from_command_line:
            raise CommandError(sentence, returncode=status)
        self.warn(sentence)
        sys.exit(status)

    def run_from_argv(self, argv: list[str]) -> None:
        self._called_from_command_line = True
        for position, argument in enumerate(argv[1:], start=1):
            if not is_storable(argument):
                self.fail(f"Argument {position} holds a NUL or is not valid UTF-8.", status=2)
        super().run_from_argv(argv)  # type: ignore[no-untyped-call]

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)  # type: ignore[no-untyped-call]
        except ChangePendingError as pending:
            view = {"change": change_view(pending.change).model_dump(mode="json")}
            shown = pending.message, *change_shown(pending.change)
            self.report(view, *shown, as_json="--json" in args or bool(options.get("as_json")))
            return None
        except KavachError as error:
            self.fail(error.message)
        except DATABASE_ERRORS as error:
            self.fail(database_problem(error))
        except OSError as error:
            subject = f"{error.filename}: " if error.filename else ""
            self.fail(f"{subject}{error.strerror or error}.")

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> Any:
        # django-typer would print the whole help on standard output and exit with 1.
        if isinstance(error, UsageError):
            super().__exit__(None, None, None)  # type: ignore[no-untyped-call]
            self.fail(f"{error.format_message()}\nSee `kavach {self._name} --help`.", status=2)
        return super().__exit__(kind, error, traceback)  # type: ignore[no-untyped-call]
