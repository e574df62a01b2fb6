from datetime import timedelta
from typing import Any

from kernel.errors import ConflictError, KavachError
from kernel.models import Order, State
from kernel.models.cards import CARD_RAIL
from kernel.rails.base import Adapter
from kernel.rails.stripe import config
from kernel.rails.stripe.issuing import card_issue
from kernel.rails.stripe.reconcile import ask, cards_sweep, order_reconcile
from kernel.rails.stripe.records import changing, why_unusable
from kernel.rails.stripe.remedies import CardRemedies
from kernel.rails.stripe.unknown_cards import unknown_cards_sweep


class CardRail(Adapter):
    """The agent's own code pays at the shop, with a card that is good for this order alone."""

    name = CARD_RAIL
    pay_window = timedelta(hours=1)
    remedies = CardRemedies()

    def check(self, *, currency: str, amount: int | None = None) -> None:
        config.check_currency(currency)
        config.configured_account()

    def check_refund(self) -> None:
        message = "Only the shop can refund a card. Kavach books it when Stripe reports it."
        raise ConflictError("shop_must_refund", message)

    def send(self, order_id: str) -> None:
        with changing(order_id) as change:
            try:
                config.configured_account(sandbox=change.order.sandbox)
            except KavachError as error:
                if not change.order.final and not change.order.rail_reference:
                    change.end(State.REFUSED, f"No card could be made. {error.message}")
                    change.save()
                return
        ask(order_id, card_issue)

    def reconcile(self, order_id: str) -> Exception | None:
        return order_reconcile(order_id)

    def sweep(self) -> None:
        cards_sweep()
        unknown_cards_sweep()

    def instructions(self, order: Order) -> dict[str, Any] | None:
        if not order.rail_reference or why_unusable(order, order.card):
            return None
        return {
            "rail": self.name,
            "card_url": f"/v1/orders/{order.id}/card",
            "amount": order.total,
            "currency": order.currency,
            "last_decline": order.card.last_decline or None,
        }
