import secrets
import sys
from typing import Annotated

import typer
from django_typer.management import command

from kernel.access import SHELL, Role, user_named
from kernel.cli import AsJson, KavachCommand
from kernel.services.people import user_add, user_issue_token

Name = Annotated[str, typer.Argument(metavar="NAME")]


class Command(KavachCommand):
    help = "Add people, and issue their tokens for the approvers' API."

    @command()
    def add(
        self,
        name: Name,
        role: Annotated[list[Role], typer.Option(help="Repeat it for several roles.")],
        group: Annotated[
            list[str] | None, typer.Option(help="An approver group that a policy's tier names.")
        ] = None,
        email: Annotated[str, typer.Option(help="Where requests for approval are sent.")] = "",
        password_stdin: Annotated[
            bool, typer.Option("--password-stdin", help="Read the password; else one is made up.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Add a person who can sign in to the console."""
        made_up = None if password_stdin else secrets.token_urlsafe(15)
        password = made_up or _read_password()
        user = user_add(
            actor=SHELL,
            username=name,
            groups=[*role, *(group or [])],
            password=password,
            email=email,
        )
        shown = [f"Password, shown once: {made_up}"] if made_up else []
        self.report(
            {"id": user.get_username(), "roles": role, "password": made_up},
            f"Added {name} as {', '.join(role)}.",
            *shown,
            as_json=as_json,
        )

    @command()
    def token(self, name: Name, as_json: AsJson = False) -> None:
        """Issue a person's token for the approvers' API. It replaces their last one."""
        token = user_issue_token(actor=SHELL, user=user_named(name))
        self.report({"token": token}, f"Token of {name}, shown once: {token}", as_json=as_json)


def _read_password() -> str:
    """Bytes that are not UTF-8 are kept as they are, for `user_add` to refuse by name."""
    return sys.stdin.buffer.readline().decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
