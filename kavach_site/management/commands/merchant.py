from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, table
from kavach_site.terminal.options import LoggedReason
from kernel.services.freezes import freeze_set
from kernel.services.merchants import merchant_block, merchant_get, merchants
from marketplace.models import Seller

Domain = Annotated[str, typer.Argument(metavar="DOMAIN")]


class Command(KavachCommand):
    help = "List, freeze and block the shops that nobody imported."

    @command(name="list")
    def list_merchants(self, as_json: AsJson = False) -> None:
        """List those that an agent has named or an owner has blocked."""
        found = list(merchants().order_by("domain"))
        rows = [(each.domain, _status(each), f"{each.created_at:%Y-%m-%d}") for each in found]
        self.report(
            [_json(each) for each in found],
            table(["Merchant", "Status", "First seen"], rows) if rows else "There are none yet.",
            as_json=as_json,
        )

    @command()
    def block(
        self, domain: Domain, reason: LoggedReason, user: AsUser, as_json: AsJson = False
    ) -> None:
        """Let no mandate buy from it, even if no agent has named it yet."""
        merchant_block(actor=self.actor(user), merchant=domain, blocked=True, reason=reason)
        self._show(domain, as_json)

    @command()
    def unblock(
        self, domain: Domain, reason: LoggedReason, user: AsUser, as_json: AsJson = False
    ) -> None:
        """Leave it to the mandates again."""
        merchant_block(actor=self.actor(user), merchant=domain, blocked=False, reason=reason)
        self._show(domain, as_json)

    @command()
    def freeze(
        self, domain: Domain, reason: LoggedReason, user: AsUser, as_json: AsJson = False
    ) -> None:
        """Stop its orders for now."""
        self._freeze(domain, reason, user, frozen=True)
        self._show(domain, as_json)

    @command()
    def unfreeze(
        self, domain: Domain, reason: LoggedReason, user: AsUser, as_json: AsJson = False
    ) -> None:
        """Lift a freeze. A block stays."""
        self._freeze(domain, reason, user, frozen=False)
        self._show(domain, as_json)

    def _freeze(self, domain: str, reason: str, user: str, *, frozen: bool) -> None:
        actor, seller = self.actor(user), merchant_get(domain)
        freeze_set(actor=actor, scope="seller", target_id=seller.id, frozen=frozen, reason=reason)

    def _show(self, domain: str, as_json: bool) -> None:
        seller = merchant_get(domain)
        self.report(_json(seller), f"{seller.domain} is {_status(seller)}.", as_json=as_json)


def _status(seller: Seller) -> str:
    marks = {"blocked": seller.account.blocked, "frozen": seller.account.frozen}
    return " and ".join(name for name, is_set in marks.items() if is_set) or "active"


def _json(seller: Seller) -> dict[str, object]:
    return {
        "domain": seller.domain,
        "seller_id": seller.id,
        "frozen": seller.account.frozen,
        "blocked": seller.account.blocked,
        "first_seen": seller.created_at,
    }
