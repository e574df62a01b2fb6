from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, table
from kavach_site.terminal.listing import OnlyId, belonging_to
from kavach_site.terminal.orders import order_parts
from kernel import lookup
from kernel.models import Order, State
from kernel.money import format_amount, parse_amount
from kernel.orders.describe import order_view
from kernel.orders.refunds import order_refund
from kernel.orders.status import order_badge

OrderId = Annotated[str, typer.Argument(metavar="ID")]


class Command(KavachCommand):
    help = "List, show and refund orders."

    @command(name="list")
    def list_orders(
        self,
        wallet: OnlyId = None,
        agent: OnlyId = None,
        mandate: OnlyId = None,
        seller: OnlyId = None,
        state: Annotated[State | None, typer.Option(case_sensitive=False)] = None,
        before: Annotated[
            str | None, typer.Option(metavar="ID", help="Only those older than this order.")
        ] = None,
        limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N")] = 100,
        as_json: AsJson = False,
    ) -> None:
        """List orders, newest first."""
        found = Order.objects.order_by("-id")  # ids sort by time
        found = belonging_to(found, wallet=wallet, agent=agent, mandate=mandate, seller=seller)
        if state:
            found = found.filter(state=state)
        if before:
            found = found.filter(pk__lt=lookup.get(Order.objects.all(), before).pk)
        orders = list(found[: limit + 1])
        if len(orders) > limit:
            orders.pop()
            self.warn(f"There are more; add --before {orders[-1].id} for the next {limit}.")
        if as_json:
            self.report([order_view(each).model_dump(mode="json") for each in orders], as_json=True)
            return
        rows = [
            (
                each.id + " (sandbox)" * each.sandbox,
                f"{each.created_at:%Y-%m-%d %H:%M}",
                order_badge(each).label,
                format_amount(each.total, each.currency),
                each.wallet_id,
                each.agent_id,
                each.seller_id,
            )
            for each in orders
        ]
        headers = ["Order", "Placed (UTC)", "Status", "Total", "Wallet", "Agent", "Seller"]
        self.say(table(headers, rows) if rows else "No orders match.")

    @command()
    def show(self, order_id: OrderId, as_json: AsJson = False) -> None:
        """Show where an order stands, and why."""
        self._show(lookup.get(Order.objects.all(), order_id), as_json)

    @command()
    def refund(
        self,
        order_id: OrderId,
        reason: Annotated[str, typer.Option(metavar="TEXT")],
        user: AsUser,
        amount: Annotated[str | None, typer.Option(help="By default, all that is left.")] = None,
        key: Annotated[
            str | None, typer.Option(help="The same key again refunds nothing more.")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        """Put a settled order's money back in the wallet. The mandate's budget stays spent."""
        currency = lookup.get(Order.objects.all(), order_id).currency
        order = order_refund(
            actor=self.actor(user),
            order_id=order_id,
            amount=None if amount is None else parse_amount(amount, currency),
            key=key,
            reason=reason,
        )
        self._show(order, as_json)

    def _show(self, order: Order, as_json: bool) -> None:
        view = order_view(order)
        self.report(view.model_dump(mode="json"), *order_parts(view), as_json=as_json)
