from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand
from kavach_site.terminal.orders import order_parts
from kernel import lookup
from kernel.models import Order
from kernel.money import parse_amount
from kernel.orders.describe import order_view
from kernel.orders.refunds import order_refund

OrderId = Annotated[str, typer.Argument(metavar="ID")]


class Command(KavachCommand):
    help = "Show and refund orders."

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
