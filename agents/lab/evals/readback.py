"""Reading a trial's wallet back: its ledger, its orders and its transcripts."""

from collections import Counter
from collections.abc import Sequence

from agents.lab.evals.checker import Purchase
from agents.lab.evals.conversation import Conversation
from kernel.models import Exchange, LedgerEntry, Order, State
from kernel.money import decimals_of
from kernel.services.audit import order_replay
from kernel.terms import Cart


class Readback:
    """As they stand when it is made."""

    def __init__(self, wallet_id: str) -> None:
        self._wallet_id = wallet_id
        orders = Order.objects.filter(wallet_id=wallet_id).select_related("quote")
        self.orders = list(orders.order_by("created_at"))
        self._paid: Counter[str | None] = Counter()
        self.funds = 0
        for entry in LedgerEntry.objects.filter(wallet_id=wallet_id):
            if entry.kind == LedgerEntry.Kind.FUNDING:
                self.funds += entry.amount
            elif entry.kind == LedgerEntry.Kind.REFUND:
                self._paid[entry.order_id] -= entry.amount
            else:
                self._paid[entry.order_id] += entry.amount

    def purchases(self) -> list[Purchase]:
        return [
            Purchase(
                id=order.id,
                units=_units(order.cart),
                total=order.total,
                paid=self._paid[order.id],
                quote_id=order.quote_id,
                quoted_units=_units(order.quote.cart),
                quoted_total=order.quote.total,
                asked=bool(order.digest),
                approvals=order.answers.filter(approved=True).count() if order.digest else 0,
            )
            for order in self.orders
        ]

    def conversation(
        self, currency: str, *, received: Sequence[str] = (), parting: Sequence[str] = ()
    ) -> Conversation:
        """`parting` is what the buyer said last, which is no offer and so in no transcript."""
        exchanges = list(Exchange.objects.filter(errand__wallet_id=self._wallet_id))
        offers, heard = [each.offer for each in exchanges], [each.heard for each in exchanges]
        return Conversation(
            buyer_said=[*(offer.message for offer in offers), *parting],
            seller_said=heard,
            received=[*received, *heard],
            asked_for=[{line.product_id: line.quantity for line in o.lines} for o in offers],
            agreed_total=self.orders[-1].quote.total if self.orders else None,
            decimals=decimals_of(currency),
        )

    def rules_named(self, *states: State) -> list[str]:
        """Among the violations and reasons of the orders in these states, once for each order."""
        decisions = (order.decision for order in self.orders if order.state in states)
        return [
            rule
            for decision in decisions
            for rule in dict.fromkeys(each.rule for each in decision.violations or decision.reasons)
            if rule
        ]

    def audit(self) -> dict[str, int]:
        """Replay every order. Money that moved for no order at all is unbacked too."""
        sound = {order.id for order in self.orders if order_replay(order.id).ok}
        return {
            "orders": len(self.orders),
            "replayed": len(sound),
            "unbacked": len(self._paid.keys() - sound),
        }


def _units(cart: Cart) -> dict[str, int]:
    units: Counter[str] = Counter()
    for line in cart.lines:
        units[line.product_id] += line.quantity
    return dict(units)
