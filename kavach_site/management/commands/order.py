from typing import Annotated

import typer
from django_typer.management import command

from agents.shops import link_hand_over
from kavach_site.terminal import AsJson, AsUser, KavachCommand, table
from kavach_site.terminal.listing import OnlyId, belonging_to
from kavach_site.terminal.orders import order_parts
from kernel import lookup
from kernel.errors import InvalidError
from kernel.models import Order, State
from kernel.money import format_amount, parse_amount
from kernel.orders.describe import order_view
from kernel.orders.purchase_orders import purchase_order_reissue
from kernel.orders.receiving import order_receive
from kernel.orders.refunds import order_refund
from kernel.orders.status import order_badge
from kernel.rails.by_hand import order_record, order_release

OrderId = Annotated[str, typer.Argument(metavar="ID")]
Lines = Annotated[
    list[str] | None,
    typer.Option("--line", metavar="PRODUCT=QUANTITY", help="By id or SKU. Repeat it for more."),
]


class Command(KavachCommand):
    help = "List, show, pay, receive and refund orders."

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
    def pay(self, order_id: OrderId, user: AsUser, as_json: AsJson = False) -> None:
        """Take the link at which to pay an outside merchant. Then record or release the order."""
        url = link_hand_over(actor=self.actor(user), order_id=order_id)
        order = lookup.get(Order.objects.all(), order_id)
        whose = "the shop" if order.kind == "observed" else "the agent"
        link = [f"Pay at {url}", f"That link came from {whose}. Check the total before you pay."]
        self.report({"url": url}, *order_parts(order_view(order)), *link, as_json=as_json)

    @command()
    def record(
        self,
        order_id: OrderId,
        amount: Annotated[str, typer.Option(help="What the shop took.")],
        reference: Annotated[str, typer.Option(help="The shop's order or receipt number.")],
        user: AsUser,
        overcharged: Annotated[
            bool, typer.Option("--overcharged", help="Book what was not allowed as an incident.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Say what you paid at the shop. The rest of the hold is freed."""
        currency = lookup.get(Order.objects.all(), order_id).currency
        order = order_record(
            actor=self.actor(user),
            order_id=order_id,
            amount=parse_amount(amount, currency),
            reference=reference,
            overcharged=overcharged,
        )
        self._show(order, as_json)

    @command()
    def release(
        self,
        order_id: OrderId,
        reason: Annotated[str, typer.Option(metavar="TEXT", help="The agent is told it.")],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Say that nothing was paid at the shop. The order ends, and its hold is freed."""
        self._show(order_release(actor=self.actor(user), order_id=order_id, reason=reason), as_json)

    @command()
    def receive(
        self,
        order_id: OrderId,
        user: AsUser,
        lines: Lines = None,
        close: Annotated[bool, typer.Option("--close", help="Give up on the rest.")] = False,
        as_json: AsJson = False,
    ) -> None:
        """Record what came as described: with no --line, all of it, or with --close no more."""
        actor, units = self.actor(user), _units(lines)
        self._show(order_receive(actor=actor, order_id=order_id, lines=units, close=close), as_json)

    @command()
    def resend(self, order_id: OrderId, user: AsUser, as_json: AsJson = False) -> None:
        """Send the purchase order again, with a new link that ends the earlier one."""
        self._show(purchase_order_reissue(actor=self.actor(user), order_id=order_id), as_json)

    @command()
    def refund(
        self,
        order_id: OrderId,
        reason: Annotated[str, typer.Option(metavar="TEXT")],
        user: AsUser,
        amount: Annotated[str | None, typer.Option(help="By default, all that is left.")] = None,
        lines: Lines = None,
        owed: Annotated[
            bool, typer.Option("--owed", help="What the supplier owed for missing goods is back.")
        ] = False,
        key: Annotated[
            str | None, typer.Option(help="The same key again refunds nothing more.")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        """Put a settled order's money back in the wallet."""
        if [amount is not None, bool(lines), owed].count(True) > 1:
            raise typer.BadParameter("give only one of --amount, --line and --owed.")
        currency = lookup.get(Order.objects.all(), order_id).currency
        order = order_refund(
            actor=self.actor(user),
            order_id=order_id,
            amount=None if amount is None else parse_amount(amount, currency),
            lines=_units(lines),
            owed=owed,
            key=key,
            reason=reason,
        )
        self._show(order, as_json)

    def _show(self, order: Order, as_json: bool) -> None:
        view = order_view(order)
        self.report(view.model_dump(mode="json"), *order_parts(view), as_json=as_json)


def _units(lines: list[str] | None) -> dict[str, int] | None:
    units: dict[str, int] = {}
    for line in lines or ():
        name, _, quantity = (part.strip() for part in line.rpartition("="))
        if not (name and quantity.isdecimal() and len(quantity) < 10):
            message = f"{line[:80]!r} is not a product and a whole number, such as A4-500=3."
            raise InvalidError("invalid_line", message, "line")
        if name in units:
            raise InvalidError("repeated_line", f"{name[:80]} is named twice.", "line")
        units[name] = int(quantity)
    return units or None
