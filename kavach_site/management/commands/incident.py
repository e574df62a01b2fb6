from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, table
from kavach_site.terminal.options import LoggedReason
from kernel.rails.attention import incident_act, needs_attention
from kernel.rails.incidents import Action


class Command(KavachCommand):
    help = "List and resolve payments that went wrong, such as a charge never allowed."

    @command(name="list")
    def list_incidents(self, as_json: AsJson = False) -> None:
        """List the open ones, oldest first."""
        found = needs_attention()
        rows = [
            (each.id, each.order.id, f"{each.detail} {each.money}", ", ".join(each.actions))
            for each in found
        ]
        self.report(
            [vars(each) | {"order": each.order.id} for each in found],
            table(["Id", "Order", "What happened", "Actions"], rows) if rows else "None is open.",
            as_json=as_json,
        )

    @command()
    def resolve(
        self,
        incident_id: Annotated[int, typer.Argument(metavar="ID")],
        action: Annotated[Action, typer.Argument(help="One that the list offers for it.")],
        reason: LoggedReason,
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Act on one. Only an owner accepts an unallowed charge, or says that it came back."""
        incident_act(actor=self.actor(user), incident_id=incident_id, action=action, reason=reason)
        done = "Done, and noted in the order's story."
        self.report({"id": incident_id, "action": action}, done, as_json=as_json)
