from typing import Annotated

import typer

from kavach_site.terminal import AsJson, AsUser, KavachCommand
from kavach_site.terminal.options import LoggedReason
from kernel.services.freezes import Scope, freeze_set

Target = Annotated[str | None, typer.Option(metavar="ID")]


class Command(KavachCommand):
    help = "Stop all spending, or that of an agent, seller or wallet."
    frozen = True

    def handle(
        self,
        reason: LoggedReason,
        user: AsUser,
        everything: Annotated[bool, typer.Option("--all")] = False,
        agent: Target = None,
        seller: Target = None,
        wallet: Target = None,
        as_json: AsJson = False,
    ) -> None:
        targets: dict[Scope, str | None] = {
            "all": "" if everything else None,
            "agent": agent,
            "seller": seller,
            "wallet": wallet,
        }
        given = [(scope, target) for scope, target in targets.items() if target is not None]
        if len(given) != 1:
            raise typer.BadParameter("Give exactly one of --all, --agent, --seller and --wallet.")
        [(scope, target)] = given
        freeze_set(
            actor=self.actor(user), scope=scope, target_id=target, frozen=self.frozen, reason=reason
        )
        subject = f"{scope.capitalize()} {target or 'spending'}"
        self.report(
            {"scope": scope, "id": target or None, "frozen": self.frozen},
            f"{subject} is {'frozen' if self.frozen else 'not frozen'}.",
            as_json=as_json,
        )
