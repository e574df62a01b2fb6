import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, fields, table
from kavach_site.terminal.options import spread_options
from kernel.lookup import get
from kernel.services.bank_accounts import AccountDetails, account_stated
from kernel.services.keys import key_origin, key_set
from kernel.services.sellers import seller_add, seller_update
from kernel.services.shops import shop_add, shop_move
from kernel.terms import SellerTerms
from marketplace.models import Seller

SellerId = Annotated[str, typer.Argument(metavar="ID", help="The seller's id.")]

_KIT_FIELDS = (
    "id",
    "sku",
    "title",
    "price",
    "floor_price",
    "currency",
    "unit",
    "min_quantity",
    "order_multiple",
    "breaks",
)


@dataclass(frozen=True)
class SellerOptions:
    name: Annotated[str | None, typer.Option(help="What people see. By default its id.")] = None
    payee: Annotated[
        str | None, typer.Option(help="Whom a payment credits. By default its id.")
    ] = None
    endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="The address of the seller's own service.")
    ] = None
    public_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="That service's Ed25519 key, in base64url.")
    ] = None
    ucp: Annotated[
        str | None,
        typer.Option(metavar="URL", help="It is a UCP shop at this address, even a private one."),
    ] = None
    legal_name: Annotated[
        str | None, typer.Option(help="Its name on purchase orders and at its bank.")
    ] = None
    email: Annotated[str | None, typer.Option(help="Where its purchase orders go.")] = None
    order_messages: Annotated[
        bool | None,
        typer.Option(
            "--order-messages/--no-order-messages", help="Send them to its service instead."
        ),
    ] = None
    tax_rate: Annotated[
        str | None,
        typer.Option(metavar="PCT", help="Tax on goods that state no rate of their own."),
    ] = None
    prices_include_tax: Annotated[
        bool | None,
        typer.Option(
            "--prices-include-tax/--prices-exclude-tax", help="How its list states prices."
        ),
    ] = None
    shipping: Annotated[
        str | None,
        typer.Option(metavar="AMOUNT", help="Its charge for an order, with any tax on it."),
    ] = None
    free_shipping_above: Annotated[
        str | None,
        typer.Option(
            metavar="AMOUNT", help="Goods worth more than this ship free; none ends that."
        ),
    ] = None
    pay: Annotated[
        str | None, typer.Option(metavar="on-order|on-receipt", help="When it is owed its money.")
    ] = None
    net_days: Annotated[
        int | None, typer.Option(metavar="N", help="Pay this many days after that.")
    ] = None
    iban: Annotated[str | None, typer.Option(help="The account that it is paid to.")] = None
    bic: Annotated[str | None, typer.Option(help="That account's bank, if yours asks for it.")] = (
        None
    )
    account_number: Annotated[str | None, typer.Option(help="An Indian account, with --ifsc.")] = (
        None
    )
    ifsc: Annotated[str | None, typer.Option(help="That account's branch.")] = None
    upi: Annotated[str | None, typer.Option(metavar="ADDRESS", help="In place of an account.")] = (
        None
    )

    def terms(self) -> dict[str, object]:
        stated = {name: getattr(self, name) for name in SellerTerms.model_fields}
        return {name: value for name, value in stated.items() if value is not None}

    def account(self) -> AccountDetails | None:
        return account_stated(
            iban=self.iban,
            bic=self.bic,
            account_number=self.account_number,
            ifsc=self.ifsc,
            upi=self.upi,
        )

    def check_for_a_shop(self, *others: object) -> None:
        if any([self.payee, self.endpoint, self.public_key, self.terms(), self.account(), *others]):
            message = "a shop sets its own terms and is paid at its checkout; leave the rest out."
            raise typer.BadParameter(message, param_hint="--ucp")


class Command(KavachCommand):
    help = "Register sellers, hosted here or with a service of their own."

    @command()
    @spread_options
    def add(
        self,
        seller_id: SellerId,
        user: AsUser,
        options: SellerOptions,
        sandbox: Annotated[
            bool, typer.Option("--sandbox", help="Trade only with sandbox wallets.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Register a seller. Without an endpoint, Kavach answers for it from its price list."""
        if options.ucp is not None:
            options.check_for_a_shop()
            shop_add(
                actor=self.actor(user),
                seller_id=seller_id,
                url=options.ucp,
                name=options.name,
                sandbox=sandbox,
            )
        else:
            seller_add(
                actor=self.actor(user),
                seller_id=seller_id,
                name=options.name,
                payee=options.payee,
                endpoint=options.endpoint or "",
                public_key=options.public_key,
                terms=options.terms(),
                bank_account=options.account(),
                sandbox=sandbox,
            )
        self._show(seller_id, as_json)

    @command()
    @spread_options
    def update(
        self,
        seller_id: SellerId,
        user: AsUser,
        options: SellerOptions,
        hosted: Annotated[
            bool, typer.Option("--hosted", help="Stop using the seller's own service.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Change what is given. A new payee, account or key refuses the seller's waiting orders."""
        if hosted and (options.endpoint or options.public_key):
            raise typer.BadParameter("it takes no endpoint or public key.", param_hint="--hosted")
        if options.ucp is not None:
            options.check_for_a_shop(options.name, hosted)
            shop_move(actor=self.actor(user), seller_id=seller_id, url=options.ucp)
        else:
            seller_update(
                actor=self.actor(user),
                seller_id=seller_id,
                name=options.name,
                payee=options.payee,
                endpoint="" if hosted else options.endpoint,
                public_key=options.public_key,
                terms=options.terms(),
                bank_account=options.account(),
            )
        self._show(seller_id, as_json)

    @command()
    def show(self, seller_id: SellerId, as_json: AsJson = False) -> None:
        """Show what Kavach trusts about a seller."""
        self._show(seller_id, as_json)

    @command(name="list")
    def list_sellers(self, as_json: AsJson = False) -> None:
        """List the live sellers and the sandbox's."""
        sellers = [
            _seller_json(seller)
            for seller in Seller.objects.filter(domain="").select_related("account__bank_account")
        ]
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
    account = seller.account.bank_account
    return {
        "id": seller.id,
        "name": seller.name,
        "endpoint": seller.endpoint or None,
        "merchant": seller.domain or None,
        "public_key": seller.account.public_key,
        "payee": seller.account.payee,
        "account": account and account.masked,
        "account_id": account and account.id,
        "sandbox": seller.sandbox,
        "frozen": seller.account.frozen,
        **seller.account.terms.model_dump(mode="json"),
    }
