import json
from pathlib import Path
from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, fields, table
from kernel.lookup import get
from kernel.services.bank_accounts import account_stated
from kernel.services.keys import key_origin, key_set
from kernel.services.sellers import seller_add, seller_update
from kernel.services.shops import shop_add, shop_move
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
Ucp = Annotated[
    str | None,
    typer.Option(metavar="URL", help="It is a UCP shop at this address, even a private one."),
]
LegalName = Annotated[str | None, typer.Option(help="Its name on purchase orders and at its bank.")]
Email = Annotated[str | None, typer.Option(help="Where its purchase orders go.")]
OrderMessages = Annotated[
    bool | None,
    typer.Option("--order-messages/--no-order-messages", help="Send them to its service instead."),
]
TaxRate = Annotated[
    str | None, typer.Option(metavar="PCT", help="Tax on goods that state no rate of their own.")
]
PricesIncludeTax = Annotated[
    bool | None,
    typer.Option("--prices-include-tax/--prices-exclude-tax", help="How its list states prices."),
]
Shipping = Annotated[
    str | None, typer.Option(metavar="AMOUNT", help="Its charge for an order, with any tax on it.")
]
FreeShippingAbove = Annotated[
    str | None,
    typer.Option(metavar="AMOUNT", help="Goods worth more than this ship free; none ends that."),
]
Pay = Annotated[
    str | None, typer.Option(metavar="on-order|on-receipt", help="When it is owed its money.")
]
NetDays = Annotated[int | None, typer.Option(metavar="N", help="Pay this many days after that.")]
Iban = Annotated[str | None, typer.Option(help="The account that it is paid to.")]
Bic = Annotated[str | None, typer.Option(help="That account's bank, if yours asks for it.")]
AccountNumber = Annotated[str | None, typer.Option(help="An Indian account, with --ifsc.")]
Ifsc = Annotated[str | None, typer.Option(help="That account's branch.")]
Upi = Annotated[str | None, typer.Option(metavar="ADDRESS", help="In place of an account.")]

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
        ucp: Ucp = None,
        legal_name: LegalName = None,
        email: Email = None,
        order_messages: OrderMessages = None,
        tax_rate: TaxRate = None,
        prices_include_tax: PricesIncludeTax = None,
        shipping: Shipping = None,
        free_shipping_above: FreeShippingAbove = None,
        pay: Pay = None,
        net_days: NetDays = None,
        iban: Iban = None,
        bic: Bic = None,
        account_number: AccountNumber = None,
        ifsc: Ifsc = None,
        upi: Upi = None,
        sandbox: Annotated[
            bool, typer.Option("--sandbox", help="Trade only with sandbox wallets.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Register a seller. Without an endpoint, Kavach answers for it from its price list."""
        terms = _given(
            legal_name=legal_name,
            email=email,
            order_messages=order_messages,
            tax_rate=tax_rate,
            prices_include_tax=prices_include_tax,
            shipping=shipping,
            free_shipping_above=free_shipping_above,
            pay=pay,
            net_days=net_days,
        )
        account = account_stated(
            iban=iban, bic=bic, account_number=account_number, ifsc=ifsc, upi=upi
        )
        if ucp is not None:
            _refuse_for_a_shop(payee, endpoint, public_key, terms, account)
            shop_add(
                actor=self.actor(user), seller_id=seller_id, url=ucp, name=name, sandbox=sandbox
            )
        else:
            seller_add(
                actor=self.actor(user),
                seller_id=seller_id,
                name=name,
                payee=payee,
                endpoint=endpoint or "",
                public_key=public_key,
                terms=terms,
                bank_account=account,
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
        ucp: Ucp = None,
        legal_name: LegalName = None,
        email: Email = None,
        order_messages: OrderMessages = None,
        tax_rate: TaxRate = None,
        prices_include_tax: PricesIncludeTax = None,
        shipping: Shipping = None,
        free_shipping_above: FreeShippingAbove = None,
        pay: Pay = None,
        net_days: NetDays = None,
        iban: Iban = None,
        bic: Bic = None,
        account_number: AccountNumber = None,
        ifsc: Ifsc = None,
        upi: Upi = None,
        hosted: Annotated[
            bool, typer.Option("--hosted", help="Stop using the seller's own service.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Change what is given. A new payee, account or key refuses the seller's waiting orders."""
        if hosted and (endpoint or public_key):
            raise typer.BadParameter("it takes no endpoint or public key.", param_hint="--hosted")
        terms = _given(
            legal_name=legal_name,
            email=email,
            order_messages=order_messages,
            tax_rate=tax_rate,
            prices_include_tax=prices_include_tax,
            shipping=shipping,
            free_shipping_above=free_shipping_above,
            pay=pay,
            net_days=net_days,
        )
        account = account_stated(
            iban=iban, bic=bic, account_number=account_number, ifsc=ifsc, upi=upi
        )
        if ucp is not None:
            _refuse_for_a_shop(name, payee, endpoint, public_key, terms, account, hosted)
            shop_move(actor=self.actor(user), seller_id=seller_id, url=ucp)
        else:
            seller_update(
                actor=self.actor(user),
                seller_id=seller_id,
                name=name,
                payee=payee,
                endpoint="" if hosted else endpoint,
                public_key=public_key,
                terms=terms,
                bank_account=account,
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


def _refuse_for_a_shop(*options: object) -> None:
    if any(options):
        message = "a shop sets its own terms and is paid at its checkout; leave the rest out."
        raise typer.BadParameter(message, param_hint="--ucp")


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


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
