from typing import Annotated

import typer
from django_typer.management import command

from approvals.changes import change_view
from kavach_site.terminal import AsJson, AsUser, KavachCommand, table
from kavach_site.terminal.changes import change_shown
from kernel import lookup
from kernel.models import ChangeRequest
from kernel.services.changes import change_collect, change_confirm, change_decline

ChangeId = Annotated[str, typer.Argument(metavar="ID")]


class Command(KavachCommand):
    help = "List, confirm and decline the changes that wait for an owner."

    @command(name="list")
    def list_changes(
        self,
        state: Annotated[ChangeRequest.State | None, typer.Option(case_sensitive=False)] = None,
        as_json: AsJson = False,
    ) -> None:
        """List change requests, newest first."""
        found = ChangeRequest.objects.select_related("author").order_by("-id")
        changes = [each for each in found if state in (None, each.current_state)]
        rows = [(each.id, each.current_state, each.asked_by, each.title) for each in changes]
        self.report(
            [change_view(each).model_dump(mode="json") for each in changes],
            table(["Change", "State", "Asked by", "What"], rows) if rows else "No changes match.",
            as_json=as_json,
        )

    @command()
    def show(self, change_id: ChangeId, as_json: AsJson = False) -> None:
        """Show the values before and after, and the digest to confirm."""
        self._show(lookup.get(ChangeRequest.objects.all(), change_id), as_json)

    @command()
    def confirm(
        self,
        change_id: ChangeId,
        digest: Annotated[str, typer.Option(help="As `change show` prints it.")],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Make a change that someone else asked for."""
        change = change_confirm(actor=self.actor(user), change_id=change_id, digest=digest)
        self._show(change, as_json)
        if change.pending:
            self.warn("Nothing has changed yet: a second owner must confirm it too.")
        elif change.secret:
            self.warn(f"{change.author} can now run `kavach change collect {change.id}`.")

    @command()
    def decline(
        self,
        change_id: ChangeId,
        reason: Annotated[str, typer.Option(metavar="TEXT")],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Turn a request down, or withdraw your own."""
        change = change_decline(actor=self.actor(user), change_id=change_id, reason=reason)
        self._show(change, as_json)

    @command()
    def collect(self, change_id: ChangeId, user: AsUser, as_json: AsJson = False) -> None:
        """Print the API key or webhook secret that your confirmed change made, once."""
        secret = change_collect(actor=self.actor(user), change_id=change_id)
        self.report({"id": change_id, "secret": secret}, f"Shown once: {secret}", as_json=as_json)

    def _show(self, change: ChangeRequest, as_json: bool) -> None:
        view = change_view(change).model_dump(mode="json")
        self.report(view, *change_shown(change), as_json=as_json)
