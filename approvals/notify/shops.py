"""Telling staff of an outside merchant's order that needs them."""

from django.conf import settings

from approvals.cards.card import Card
from approvals.notify.alerts import staff_alert
from approvals.wording import utc
from kernel.access import Role
from kernel.models import RailIncident, State
from kernel.orders.rails import WALLET_RAIL

_FOR_OWNERS: dict[str, str] = {
    RailIncident.Kind.UNALLOWED: "{} took money that was not allowed",
    RailIncident.Kind.OTHER_MERCHANT: "A card for {} was tried at another merchant",
    RailIncident.Kind.UNASKED: "Stripe approved a charge on a card for {} by itself",
}


def alert_on_shop_order(card: Card) -> None:
    order, console = card.order, f"{settings.KAVACH_BASE_URL}/admin/"
    if not order.outside or order.sandbox:
        return
    if order.pay_by and order.state == State.AUTHORIZED and order.rail == WALLET_RAIL:
        staff_alert(
            key=f"to-pay:{order.id}",
            subject=f"To pay: {card.headline}",
            text=f"Order {order.id} is allowed. Pay it at the shop and record that by "
            f"{utc(order.pay_by)}, or it expires.\n{console}kernel/order/to_pay/",
        )
    for incident in order.incidents.filter(kind__in=_FOR_OWNERS, closed_at=None):
        staff_alert(
            key=f"{incident.kind}:{incident.pk}",
            subject=_FOR_OWNERS[incident.kind].format(order.payee),
            text=f"Order {order.id}: {incident.detail}\n{console}attention/",
            to=Role.OWNER,
        )
