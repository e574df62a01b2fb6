import json
from pathlib import Path
from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, fields, table
from kernel.lookup import get
from kernel.services.keys import key_origin, key_set
from kernel.services.sellers import seller_add, seller_update
from marketplace.models import Seller

SellerId = Annotated[str, typer.Argument(metavar="ID", help="The seller's id.")]
Name = Annotated[str | None, typer.Option(help="What people see. By default its id.")]
Payee = Annotated[str | None, typer.Option(help="Whom a payment credits. By default its id.")]
Endpoint = Annotated[
    str | None, typer.Option(metavar="URL", help="The address of the seller's own service.")
]
PublicKey = Annotated[
    str | None, typer.Option(metavar="KEY", help="That service's Ed25519 key, in base64url.")
]

_KIT_FIELDS = ("id", "sku", "title", "price", "floor_price", "currency")


class Command(KavachCommand):
    help = "Register sellers, hosted here or with a service of their own."

    @command()
    def add(
        self,
        seller_id: SellerId,
        user: AsUser,
        name: Name = None,
        payee: Payee = None,
        endpoint: Endpoint = None,
        public_key: PublicKey = None,
        sandbox: Annotated[
            bool, typer.Option("--sandbox", help="Trade only with sandbox wallets.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Register a seller. Without an endpoint, Kavach answers for it from its price list."""
        seller_add(
            actor=self.actor(user),
            seller_id=seller_id,
            name=name,
            payee=payee,
            endpoint=endpoint or "",
            public_key=public_key,
            sandbox=sandbox,
        )
        self._show(seller_id, as_json)

    @command()
    def update(
        self,
        seller_id: SellerId,
        user: AsUser,
        name: Name = None,
        payee: Payee = None,
        endpoint: Endpoint = None,
        public_key: PublicKey = None,
        hosted: Annotated[
            bool, typer.Option("--hosted", help="Stop using the seller's own service.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Change what is given. A new payee or key refuses the seller's waiting orders."""
        if hosted and (endpoint or public_key):
            raise typer.BadParameter("it takes no endpoint or public key.", param_hint="--hosted")
        seller_update(
            actor=self.actor(user),
            seller_id=seller_id,
            name=name,
            payee=payee,
            endpoint="" if hosted else endpoint,
            public_key=public_key,
        )
        self._show(seller_id, as_json)

    @command()
    def show(self, seller_id: SellerId, as_json: AsJson = False) -> None:
        """Show what Kavach trusts about a seller."""
        self._show(seller_id, as_json)

    @command(name="list")
    def list_sellers(self, as_json: AsJson = False) -> None:
        """List the live sellers and the sandbox's."""
        sellers = [_seller_json(seller) for seller in Seller.objects.select_related("account")]
        columns = ("id", "name", "endpoint", "payee", "sandbox", "frozen")
        rows = ([seller[column] for column in columns] for seller in sellers)
        self.report(sellers, table([column.title() for column in columns], rows), as_json=as_json)

    @command()
    def export(
        self,
        seller_id: SellerId,
        output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")],
        as_json: AsJson = False,
    ) -> None:
        """Write what a supplier's service needs: its product ids and Kavach's public keys."""
        seller = get(Seller.objects.all(), seller_id)
        products = list(seller.products.filter(listed=True).order_by("id").values(*_KIT_FIELDS))
        kit = {"seller": seller.id, "audience": key_origin(), **key_set(), "products": products}
        output.write_text(json.dumps(kit, indent=2) + "\n", encoding="utf-8")
        self.report(
            {"file": str(output), "products": len(products)},
            f"Wrote {output}, with {len(products)} products. Send it to the supplier.",
            as_json=as_json,
        )

    def _show(self, seller_id: str, as_json: bool) -> None:
        seller = _seller_json(get(Seller.objects.all(), seller_id))
        labelled = {key.replace("_", " ").capitalize(): value for key, value in seller.items()}
        self.report(seller, fields(labelled), as_json=as_json)


def _seller_json(seller: Seller) -> dict[str, object]:
    return {
        "id": seller.id,
        "name": seller.name,
        "endpoint": seller.endpoint or None,
        "public_key": seller.account.public_key,
        "payee": seller.account.payee,
        "sandbox": seller.sandbox,
        "frozen": seller.account.frozen,
    }
