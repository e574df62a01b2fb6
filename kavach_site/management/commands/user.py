import secrets
import sys
from datetime import datetime, timedelta
from typing import Annotated

import axes.utils
import typer
from django_typer.management import command

from kavach_site.hints import group_warnings, password_warnings
from kavach_site.terminal import AsJson, AsUser, KavachCommand
from kernel.access import SHELL, Role, user_named
from kernel.clock import parse_duration
from kernel.services.delegates import user_away, user_back
from kernel.services.people import user_add, user_issue_token, user_set_password, user_update
from kernel.services.second_factors import second_factor_remove, second_factor_unlock

Name = Annotated[str, typer.Argument(metavar="NAME")]
PasswordStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password; else one is made up.")
]


class Command(KavachCommand):
    help = "Add people, set their passwords and issue their API tokens."

    @command()
    def add(
        self,
        name: Name,
        role: Annotated[list[Role], typer.Option(help="Repeat it for several roles.")],
        group: Annotated[
            list[str] | None, typer.Option(help="An approver group that a policy's tier names.")
        ] = None,
        email: Annotated[str, typer.Option(help="Where requests for approval are sent.")] = "",
        password_stdin: PasswordStdin = False,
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
        self.warn(*password_warnings(password, name), *group_warnings(group or []))
        self.report(
            {"id": user.get_username(), "roles": role, "password": made_up},
            f"Added {name} as {', '.join(role)}.",
            *_shown(made_up),
            as_json=as_json,
        )

    @command()
    def password(
        self, name: Name, password_stdin: PasswordStdin = False, as_json: AsJson = False
    ) -> None:
        """Replace a person's password. It signs them out and revokes their API token."""
        made_up = None if password_stdin else secrets.token_urlsafe(15)
        user, password = user_named(name), made_up or _read_password()
        user_set_password(actor=SHELL, user=user, password=password)
        self.warn(*password_warnings(password, name))
        self.report(
            {"id": name, "password": made_up},
            f"Set the password of {name}.",
            *_shown(made_up),
            as_json=as_json,
        )

    @command()
    def unlock(self, name: Name, as_json: AsJson = False) -> None:
        """End the pause that follows too many wrong passwords or codes."""
        second_factor_unlock(user_named(name))
        axes.utils.reset(username=name)
        self.report({"id": name}, f"{name} may sign in again.", as_json=as_json)

    @command(name="reset-codes")
    def reset_codes(self, name: Name, as_json: AsJson = False) -> None:
        """Remove the one-time codes of someone who has lost their phone and recovery codes."""
        second_factor_remove(actor=SHELL, user=user_named(name))
        self.report({"id": name}, f"Removed the one-time codes of {name}.", as_json=as_json)

    @command()
    def deactivate(self, name: Name, as_json: AsJson = False) -> None:
        """Shut out someone who has left. Their sessions and tokens end at once."""
        user_update(actor=SHELL, user=user_named(name), active=False)
        self.report({"id": name, "active": False}, f"Deactivated {name}.", as_json=as_json)

    @command()
    def token(
        self,
        name: Name,
        expires: Annotated[
            str | None, typer.Option(metavar="DURATION", help="Such as 90d; else it never does.")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        """Issue a person's token for the approvers' API. It replaces their last one."""
        lifetime = None if expires is None else timedelta(seconds=parse_duration(expires))
        token = user_issue_token(actor=SHELL, user=user_named(name), lifetime=lifetime)
        self.report({"token": token}, f"Token of {name}, shown once: {token}", as_json=as_json)

    @command()
    def away(
        self,
        name: Name,
        until: Annotated[datetime, typer.Option(formats=["%Y-%m-%d"], help="The last day away.")],
        delegate: Annotated[str, typer.Option(metavar="OTHER", help="Another approver.")],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Let another approver answer in this one's place."""
        last_day = until.date()
        user_away(
            actor=self.actor(user),
            user=user_named(name),
            until=last_day,
            delegate=user_named(delegate),
        )
        self.report(
            {"id": name, "delegate": delegate, "until": last_day},
            f"{delegate} answers for {name} until the end of {last_day}.",
            as_json=as_json,
        )

    @command()
    def back(self, name: Name, user: AsUser, as_json: AsJson = False) -> None:
        """End an absence early."""
        user_back(actor=self.actor(user), user=user_named(name))
        ended = {"id": name, "delegate": None, "until": None}
        self.report(ended, f"Nobody answers for {name}.", as_json=as_json)


def _shown(made_up: str | None) -> list[str]:
    return [f"Password, shown once: {made_up}"] if made_up else []


def _read_password() -> str:
    """Bytes that are not UTF-8 are kept as they are, for `user_add` to refuse by name."""
    return sys.stdin.buffer.readline().decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
