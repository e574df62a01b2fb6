from enum import StrEnum
from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.hints import mandate_warnings
from kavach_site.terminal import AsJson, AsUser, KavachCommand, filled_fields, table
from kavach_site.terminal.listing import OnlyId, belonging_to
from kernel import clock
from kernel.clock import parse_duration
from kernel.describe import budget_words, mandate_view
from kernel.models import Mandate
from kernel.money import format_amount, parse_amount
from kernel.services.constraints import requirements_parse
from kernel.services.mandates import mandate_grant, mandate_lifetime, mandate_revoke
from kernel.services.wallets import wallet_get


class MandateState(StrEnum):
    ACTIVE = "active"
    EXPIRED = "expired"
    REVOKED = "revoked"

    @classmethod
    def of(cls, mandate: Mandate) -> "MandateState":
        if mandate.revoked:
            return cls.REVOKED
        return cls.ACTIVE if mandate.expires_at > clock.now() else cls.EXPIRED


class Command(KavachCommand):
    help = "Grant, list and revoke an agent's leave to spend."

    @command()
    def grant(
        self,
        agent: Annotated[str, typer.Option(metavar="ID")],
        wallet: Annotated[str, typer.Option(metavar="ID")],
        budget: Annotated[
            str, typer.Option(metavar="AMOUNT", help="The most in all, or a period.")
        ],
        user: AsUser,
        per_order: Annotated[
            str | None, typer.Option(metavar="AMOUNT", help="The most for one order.")
        ] = None,
        max_quantity: Annotated[
            int | None, typer.Option(metavar="N", help="The most units in one order.")
        ] = None,
        category: Annotated[list[str] | None, typer.Option(help="Only these categories.")] = None,
        seller: Annotated[
            list[str] | None, typer.Option(metavar="ID", help="Only these sellers.")
        ] = None,
        merchant: Annotated[
            list[str] | None, typer.Option(metavar="DOMAIN", help="Allow this outside shop.")
        ] = None,
        any_merchant: Annotated[
            bool, typer.Option("--any-merchant", help="Allow any shop that is not blocked.")
        ] = False,
        require: Annotated[
            list[str] | None,
            typer.Option(metavar="KEY=VALUE", help="An attribute that a product must have."),
        ] = None,
        checked_only: Annotated[
            bool, typer.Option("--checked-only", help="Trust only what staff have checked.")
        ] = False,
        ship_to: Annotated[
            list[str] | None, typer.Option(metavar="ID", help="An address that goods may go to.")
        ] = None,
        name: Annotated[str, typer.Option(help="What people call it.")] = "",
        every: Annotated[
            str | None, typer.Option(metavar="week|month|quarter", help="Renew the budget.")
        ] = None,
        cost_centre: Annotated[str, typer.Option(help="For exports.")] = "",
        account: Annotated[str, typer.Option(help="The expense account, for exports.")] = "",
        expires: Annotated[
            str | None, typer.Option(metavar="DURATION", help="30d, or 365d with --every.")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        """Let one agent spend from one wallet. A limit left out does not restrict."""
        currency = wallet_get(wallet).currency
        mandate = mandate_grant(
            actor=self.actor(user),
            agent_id=agent,
            wallet_id=wallet,
            budget=parse_amount(budget, currency),
            per_order=None if per_order is None else parse_amount(per_order, currency),
            max_quantity=max_quantity,
            categories=category or (),
            sellers=seller or (),
            merchants=merchant or (),
            any_merchant=any_merchant,
            require=requirements_parse(require or ()),
            checked_only=checked_only,
            ship_to=ship_to or (),
            name=name,
            every=every,
            cost_centre=cost_centre,
            account=account,
            lifetime=mandate_lifetime(None if expires is None else parse_duration(expires), every),
        )
        self._show(mandate, as_json)
        self.warn(*mandate_warnings(mandate))

    @command(name="list")
    def list_mandates(
        self,
        wallet: OnlyId = None,
        agent: OnlyId = None,
        state: Annotated[MandateState | None, typer.Option(case_sensitive=False)] = None,
        as_json: AsJson = False,
    ) -> None:
        """List mandates, newest first."""
        found = belonging_to(Mandate.objects.order_by("-id"), wallet=wallet, agent=agent)
        mandates = [each for each in found if state in (None, MandateState.of(each))]
        rows = [
            (
                each.id,
                each.name,
                MandateState.of(each),
                each.agent_id,
                each.wallet_id,
                budget_words(each),
                format_amount(each.remaining, each.currency),
                f"{each.expires_at:%Y-%m-%d %H:%M}",
            )
            for each in mandates
        ]
        headers = [
            "Mandate",
            "Name",
            "State",
            "Agent",
            "Wallet",
            "Budget",
            "Remaining",
            "Expires (UTC)",
        ]
        self.report(
            [mandate_view(each).model_dump(mode="json") for each in mandates],
            table(headers, rows) if rows else "No mandates match.",
            as_json=as_json,
        )

    @command()
    def revoke(
        self,
        mandate_id: Annotated[str, typer.Argument(metavar="ID")],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """End a mandate, and refuse its orders that are waiting."""
        self._show(mandate_revoke(actor=self.actor(user), mandate_id=mandate_id), as_json)

    def _show(self, mandate: Mandate, as_json: bool) -> None:
        view = mandate_view(mandate)
        facts = {
            "Mandate": view.id + " (revoked)" * view.revoked,
            "Name": view.name,
            "Agent": view.agent_id,
            "Wallet": view.wallet_id,
            "Budget": budget_words(mandate),
            "Period": mandate.every and f"{mandate.period} in {mandate.time_zone}",
            "Remaining": format_amount(view.remaining, view.currency),
            "Per order": view.per_order and format_amount(view.per_order, view.currency),
            "Most units": view.max_quantity,
            "Categories": ", ".join(view.categories),
            "Sellers": ", ".join(view.sellers),
            "Merchants": "any" if view.any_merchant else ", ".join(view.merchants),
            "Requires": ", ".join(f"{name}={value}" for name, value in view.require.items()),
            "Trusts": view.checked_only and "only what staff have checked",
            "Cost centre": view.cost_centre,
            "Account": view.account,
            "Ships to": ", ".join(view.ship_to),
            "Expires": f"{view.expires_at:%Y-%m-%d %H:%M} UTC",
        }
        self.report(view.model_dump(mode="json"), filled_fields(facts), as_json=as_json)
