from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, fields
from kavach_site.terminal.options import Switch
from kernel.models import Control
from kernel.services.controls import control_set, controls_state

Position = Annotated[Switch, typer.Argument(metavar="on|off")]


class Command(KavachCommand):
    help = "Turn two-person control on or off, and choose what approvers see."

    @command(name="two-person")
    def two_person(self, switch: Position, user: AsUser, as_json: AsJson = False) -> None:
        """Have a second owner confirm all that lets more money out, and turning this off."""
        control_set(actor=self.actor(user), name=Control.Name.TWO_PERSON, on=switch == Switch.ON)
        self._show(as_json)

    @command(name="own-wallets")
    def own_wallets(self, switch: Position, user: AsUser, as_json: AsJson = False) -> None:
        """Show approvers only the orders of wallets whose policy can ask them."""
        control_set(actor=self.actor(user), name=Control.Name.OWN_WALLETS, on=switch == Switch.ON)
        self._show(as_json)

    @command()
    def show(self, as_json: AsJson = False) -> None:
        """Show which controls are on."""
        self._show(as_json)

    def _show(self, as_json: bool) -> None:
        state = controls_state()
        words = {Control.Name(name).label: "on" if on else "off" for name, on in state.items()}
        self.report(state, fields(words), as_json=as_json)
