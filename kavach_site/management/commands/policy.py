from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, table
from kernel.models import Wallet
from kernel.money import format_amount
from kernel.policy_file import MAX_POLICY_BYTES, policy_document, policy_from_bytes, policy_to_toml
from kernel.rules.policy import Policy
from kernel.services.backtest import policy_backtest
from kernel.services.policies import policy_set, policy_warnings
from kernel.services.wallets import wallet_get

WalletId = Annotated[str, typer.Argument(metavar="WALLET")]
PolicyFile = Annotated[Path, typer.Argument(metavar="FILE", help="TOML, as `policy show` prints.")]


class Command(KavachCommand):
    help = "Show, set and backtest a wallet's policy."

    @command()
    def show(self, wallet_id: WalletId, as_json: AsJson = False) -> None:
        """Print the policy as a file that `policy set` takes."""
        self._show(wallet_get(wallet_id), as_json)

    @command(name="set")
    def set_policy(
        self, wallet_id: WalletId, file: PolicyFile, user: AsUser, as_json: AsJson = False
    ) -> None:
        """Replace the policy, for orders that are waiting too."""
        wallet = wallet_get(wallet_id)
        policy = _read(file, wallet)
        self._show(policy_set(actor=self.actor(user), wallet_id=wallet_id, policy=policy), as_json)
        self.warn(*policy_warnings(policy, wallet.currency))

    @command()
    def backtest(self, wallet_id: WalletId, file: PolicyFile, as_json: AsJson = False) -> None:
        """List the past orders that this policy would have decided otherwise. Nothing changes."""
        wallet = wallet_get(wallet_id)
        policy = _read(file, wallet)
        result = policy_backtest(wallet_id=wallet_id, policy=policy)
        self.warn(*policy_warnings(policy, wallet.currency))
        rows = [
            (row.order, row.was, row.now, format_amount(row.total, row.currency), *row.reasons[:1])
            for row in result.changed
        ]
        if result.unreadable:
            self.warn(f"Orders left out as unreadable: {result.unreadable}. See `audit verify`.")
        self.report(
            asdict(result),
            *([table(["Order", "Was", "Now", "Total", "Why"], rows)] if rows else []),
            f"Orders that would change: {len(rows)} of {result.examined}.",
            as_json=as_json,
        )

    def _show(self, wallet: Wallet, as_json: bool) -> None:
        policy, revision = wallet.current_policy(), wallet.policy_revision
        self.report(
            {"wallet": wallet.id, "revision": revision, **policy_document(policy)},
            f"# Wallet {wallet.id}, revision {revision}. Amounts are in {wallet.currency}.",
            policy_to_toml(policy, wallet.currency).rstrip(),
            as_json=as_json,
        )


def _read(file: Path, wallet: Wallet) -> Policy:
    with file.open("rb") as stream:
        return policy_from_bytes(stream.read(MAX_POLICY_BYTES + 1), wallet.currency)
