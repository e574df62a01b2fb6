from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, fields, table
from kernel.clock import parse_duration
from kernel.describe import wallet_view
from kernel.errors import InvalidError
from kernel.models import Wallet
from kernel.money import format_amount, parse_amount, parse_currency
from kernel.orders.rails import WALLET_RAIL, payout_methods, rail_names
from kernel.rules.policy import Policy
from kernel.services.payout_methods import wallet_add_with_payouts, wallet_set_payouts
from kernel.services.wallets import wallet_fund, wallet_get, wallet_withdraw

WalletId = Annotated[str, typer.Argument(metavar="ID")]
Payouts = Annotated[
    str | None,
    typer.Option(metavar="METHOD", help=f"How suppliers are paid: {', '.join(payout_methods())}."),
]
FromAccount = Annotated[
    str | None, typer.Option(metavar="ACCOUNT", help="An IBAN, or a RazorpayX account number.")
]
FromName = Annotated[str | None, typer.Option(help="Who holds that bank account.")]
Bic = Annotated[str | None, typer.Option(help="Its bank.")]


class Command(KavachCommand):
    help = "Add, fund, withdraw from, list and show wallets."

    @command()
    def add(
        self,
        wallet_id: WalletId,
        currency: Annotated[str, typer.Option(help="An ISO 4217 code, such as USD.")],
        user: AsUser,
        approve_above: Annotated[
            str | None, typer.Option(metavar="AMOUNT", help="Ask a person above this; 1000.00.")
        ] = None,
        approval_window: Annotated[
            str, typer.Option(metavar="DURATION", help="How long a person has to answer.")
        ] = "48h",
        rail: Annotated[str, typer.Option(help=" or ".join(rail_names()))] = WALLET_RAIL,
        sandbox: Annotated[
            bool, typer.Option("--sandbox", help="Play money, for sandbox sellers only.")
        ] = False,
        payouts: Payouts = None,
        from_account: FromAccount = None,
        from_name: FromName = None,
        bic: Bic = None,
        as_json: AsJson = False,
    ) -> None:
        """Add an empty wallet with the default policy."""
        currency = parse_currency(currency)
        window = parse_duration(approval_window)
        if not window:
            raise InvalidError("invalid_duration", "The approval window must be at least 1s.")
        above = None if approve_above is None else parse_amount(approve_above, currency, minimum=0)
        wallet = wallet_add_with_payouts(
            actor=self.actor(user),
            wallet_id=wallet_id,
            currency=currency,
            policy=Policy.default(currency, approve_above=above, window=window),
            rail=rail,
            sandbox=sandbox,
            payouts={
                "method": payouts,
                "from_account": from_account,
                "from_name": from_name,
                "bic": bic,
            },
        )
        self._show(wallet, as_json)

    @command()
    def update(
        self,
        wallet_id: WalletId,
        user: AsUser,
        payouts: Payouts = None,
        from_account: FromAccount = None,
        from_name: FromName = None,
        bic: Bic = None,
        as_json: AsJson = False,
    ) -> None:
        """Change how its suppliers are paid. `--payouts none` leaves that to your own system."""
        wallet = wallet_set_payouts(
            actor=self.actor(user),
            wallet_id=wallet_id,
            method=payouts,
            from_account=from_account,
            from_name=from_name,
            bic=bic,
        )
        self._show(wallet, as_json)

    @command()
    def fund(
        self,
        wallet_id: WalletId,
        amount: Annotated[str, typer.Argument(help="With its decimals, such as 2000.00.")],
        user: AsUser,
        key: Annotated[str | None, typer.Option(help="The same key again adds nothing.")] = None,
        as_json: AsJson = False,
    ) -> None:
        """Put money in."""
        minor = parse_amount(amount, wallet_get(wallet_id).currency)
        wallet = wallet_fund(actor=self.actor(user), wallet_id=wallet_id, amount=minor, key=key)
        self._show(wallet, as_json)

    @command()
    def withdraw(
        self,
        wallet_id: WalletId,
        amount: Annotated[str, typer.Argument(help="With its decimals, such as 2000.00.")],
        reason: Annotated[str, typer.Option(metavar="TEXT")],
        user: AsUser,
        key: Annotated[str | None, typer.Option(help="The same key again takes nothing.")] = None,
        as_json: AsJson = False,
    ) -> None:
        """Take out money that no order holds."""
        minor = parse_amount(amount, wallet_get(wallet_id).currency)
        wallet = wallet_withdraw(
            actor=self.actor(user), wallet_id=wallet_id, amount=minor, reason=reason, key=key
        )
        self._show(wallet, as_json)

    @command()
    def show(self, wallet_id: WalletId, as_json: AsJson = False) -> None:
        """Show the balance and what is held."""
        self._show(wallet_get(wallet_id), as_json)

    @command(name="list")
    def list_wallets(self, as_json: AsJson = False) -> None:
        """List wallets, with what each has available."""
        wallets = Wallet.objects.order_by("id")
        rows = [(_name(each), format_amount(each.available, each.currency)) for each in wallets]
        self.report(
            [wallet_view(each).model_dump(mode="json") for each in wallets],
            table(["Wallet", "Available"], rows) if rows else "There are no wallets yet.",
            as_json=as_json,
        )

    def _show(self, wallet: Wallet, as_json: bool) -> None:
        facts = {
            "Wallet": _name(wallet),
            "Balance": format_amount(wallet.balance, wallet.currency),
            "Held": format_amount(wallet.held, wallet.currency),
            "Available": format_amount(wallet.available, wallet.currency),
            "Rail": wallet.rail,
            "Payouts": wallet.payout_method or "none",
            **(
                {"From": f"{wallet.from_name} {wallet.from_account}"} if wallet.from_account else {}
            ),
        }
        self.report(wallet_view(wallet).model_dump(mode="json"), fields(facts), as_json=as_json)


def _name(wallet: Wallet) -> str:
    return wallet.id + " (sandbox)" * wallet.sandbox + " (frozen)" * wallet.frozen
