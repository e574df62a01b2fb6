from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, fields, table
from kernel.describe import address_view
from kernel.models import Address
from kernel.services.addresses import address_add, address_erase


class Command(KavachCommand):
    help = "Add, list and erase the addresses that goods may be sent to."

    @command()
    def add(
        self,
        address_id: Annotated[
            str, typer.Argument(metavar="ID", help="It stays in the log, so name no person in it.")
        ],
        name: Annotated[str, typer.Option(help="Who takes the delivery.")],
        line: Annotated[list[str], typer.Option(help="A street line. Repeat it for more.")],
        city: Annotated[str, typer.Option()],
        postal_code: Annotated[str, typer.Option(help='Give "" where there is none.')],
        country: Annotated[str, typer.Option(metavar="CC", help="Two letters, such as US.")],
        user: AsUser,
        region: Annotated[str, typer.Option(help="The state, province or county.")] = "",
        as_json: AsJson = False,
    ) -> None:
        """Add an address. Nothing goes there until a mandate allows it with --ship-to."""
        address = address_add(
            actor=self.actor(user),
            address_id=address_id,
            name=name,
            lines=line,
            city=city,
            region=region,
            postal_code=postal_code,
            country=country,
        )
        shown = fields({"Address": address.id, "Label": ", ".join(address.label)})
        self.report(address_view(address).model_dump(mode="json"), shown, as_json=as_json)

    @command(name="list")
    def list_addresses(self, as_json: AsJson = False) -> None:
        """List addresses. An erased one keeps its id."""
        addresses = Address.objects.all()
        rows = [(each.id, "Erased" if each.erased else ", ".join(each.label)) for each in addresses]
        self.report(
            [address_view(each).model_dump(mode="json") for each in addresses],
            table(["Address", "Label"], rows) if rows else "There are no addresses yet.",
            as_json=as_json,
        )

    @command()
    def erase(
        self,
        address_id: Annotated[str, typer.Argument(metavar="ID")],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Forget an address for good, and refuse the orders that wait to go there."""
        address = address_erase(actor=self.actor(user), address_id=address_id)
        sentence = f"Address {address.id} is erased. Earlier backups and exports still hold it."
        self.report(address_view(address).model_dump(mode="json"), sentence, as_json=as_json)
