"""What every `kavach` command shares: options, output and exit statuses.

    from django_typer.management import command
    from kavach_site.terminal import AsJson, AsUser, KavachCommand, fields

    class Command(KavachCommand):
        help = "Add, fund and show wallets."  # also its line in `kavach --help`

        @command()
        def fund(self, wallet: str, amount: str, user: AsUser, as_json: AsJson = False) -> None:
            funded = wallet_fund(actor=self.actor(user), ...)  # a KavachError exits with 1
            self.report(wallet_json(funded), fields({"Balance": ...}), as_json=as_json)

A command without subcommands defines `handle`. Raise `typer.BadParameter` for bad usage
(exit status 2), and call `self.fail(sentence)` after reporting a failed check (exit status 1).
"""

from kavach_site.terminal.command import AsJson, AsUser, KavachCommand
from kavach_site.terminal.output import TextConsole, fields, filled_fields, table

__all__ = ["AsJson", "AsUser", "KavachCommand", "TextConsole", "fields", "filled_fields", "table"]
