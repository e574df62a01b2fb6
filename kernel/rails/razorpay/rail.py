from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.urls import reverse

from kernel import clock
from kernel.clock import rfc3339, to_micros
from kernel.models import Order, RailOrder, State
from kernel.orders.payable import why_not_payable
from kernel.rails.base import Adapter
from kernel.rails.razorpay import config
from kernel.rails.razorpay.asking import ask
from kernel.rails.razorpay.opening import remote_order_open
from kernel.rails.razorpay.reconcile import order_reconcile, razorpay_sweep
from kernel.rails.razorpay.records import RAIL_NAME, under_current_key
from kernel.rails.razorpay.refunds import refunds_send
from kernel.rails.razorpay.remedies import RazorpayRemedies

if TYPE_CHECKING:
    from kernel.rails.razorpay.gateway import Gateway

CONFIRM_PATH = "/v1/checkout/confirm"


class RazorpayRail(Adapter):
    """A payer pays on a page of Kavach's, through Razorpay Checkout."""

    name = RAIL_NAME
    remedies = RazorpayRemedies()

    def check(self, *, currency: str, amount: int | None = None) -> None:
        config.check_currency(currency)
        config.configured_account()
        if amount is not None:
            config.check_minimum(amount, param="amount")

    def send(self, order_id: str) -> None:
        ask(order_id, _send)

    def reconcile(self, order_id: str) -> Exception | None:
        return order_reconcile(order_id)

    def sweep(self) -> None:
        razorpay_sweep()

    def instructions(self, order: Order) -> dict[str, Any] | None:
        if order.state != State.AUTHORIZED or not order.rail_reference:
            return None
        rail_order = RailOrder.objects.get(pk=order.id)
        closed = rail_order.pay_by <= clock.now() or why_not_payable(order)
        if closed or not under_current_key(rail_order):
            return None
        page = reverse("pay", args=[rail_order.page_token])
        return {
            "rail": self.name,
            "key_id": rail_order.key_id,
            "order_id": rail_order.reference,
            "amount": order.total,
            "currency": order.currency,
            "name": "Kavach",
            "description": f"Order {order.id}",
            "url": settings.KAVACH_BASE_URL.rstrip("/") + page,
            "confirm_url": CONFIRM_PATH,
            "pay_by": rfc3339(to_micros(rail_order.pay_by)),
        }


def _send(gateway: "Gateway", rail_order: RailOrder) -> None:
    remote_order_open(gateway, rail_order)
    refunds_send(gateway, rail_order)
