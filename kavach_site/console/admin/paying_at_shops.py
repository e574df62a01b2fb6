"""An operator's pages for the orders that a person pays at a shop."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase

from agents.shops import link_hand_over
from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.fields import ReasonForm, amount_field
from kavach_site.console.common.pages import posted
from kavach_site.console.common.roles import actor_of, holds
from kernel.access import READERS, Role
from kernel.models import Order, State
from kernel.money import format_amount
from kernel.orders.at_shop import orders_to_pay
from kernel.orders.products import order_products
from kernel.orders.rails import WALLET_RAIL
from kernel.orders.status import order_status
from kernel.rails.by_hand import (
    MAX_REFERENCE,
    last_hand_over,
    order_record,
    order_release,
    why_not_to_pay,
)

SHOWN = 50


class PaymentForm(forms.Form):
    reference = forms.CharField(
        max_length=MAX_REFERENCE, help_text="The shop's order or receipt number."
    )
    overcharged = forms.BooleanField(
        label="The shop took money that was not allowed",
        required=False,
        help_text="More than the total, a second charge, or one after the order ended. That part "
        "is booked apart, for an owner to accept or recover.",
    )

    def __init__(self, request: HttpRequest, order: Order) -> None:
        super().__init__(posted(request))
        # Not filled in: it must come from the shop's receipt.
        self.fields = {"amount": amount_field("The shop took", order.currency), **self.fields}


def _by_hand(order: Order) -> bool:
    return order.outside and order.rail == WALLET_RAIL and not order.waiting


def _to_pay(order: Order) -> bool:
    return _by_hand(order) and order.state == State.AUTHORIZED


class ShopPages(RecordAdmin):
    @list_page("", *READERS)
    def to_pay(self, request: HttpRequest) -> HttpResponseBase:
        orders = orders_to_pay()
        return self.show(
            request,
            None,
            "console/to_pay.html",
            title="To pay",
            rows=[(each, why_not_to_pay(each), last_hand_over(each)) for each in orders[:SHOWN]],
            count=orders.count(),
            may_act=holds(request, Role.OPERATOR),
        )

    @record_page("Pay at the shop", Role.OPERATOR, icon="open_in_new", when=_to_pay)
    def pay(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            url = link_hand_over(actor=actor_of(request), order_id=order.id)
            products = {each.id: each for each in order_products(order)}
            lines = [(line, products[line.product_id]) for line in order.cart.lines]
            return self.show(request, order, "console/pay_at_shop.html", url=url, lines=lines)

        intro = (
            "You get the shop's page and what to buy. Other operators will see that you took it."
        )
        if taken := last_hand_over(order):
            intro = (
                f"{taken.actor} took this on {taken.at:%Y-%m-%d at %H:%M} UTC. Make sure that it "
                "was not paid then."
            )
        return self.form_page(request, order, submit, intro=intro, button="Get the link")

    @record_page("Record a payment", Role.OPERATOR, icon="receipt_long", when=_by_hand)
    def record(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            recorded = order_record(actor=actor_of(request), order_id=order.id, **data)
            return order_status(recorded).summary

        intro = why_not_to_pay(order) or (
            f"Up to {format_amount(order.total, order.currency)} is allowed at {order.payee}. "
            "The wallet is charged what the shop took, and the rest of the hold is freed."
        )
        form = PaymentForm(request, order)
        return self.form_page(request, order, submit, form, intro=intro, button="Record")

    @record_page("Release", Role.OPERATOR, icon="cancel", when=_to_pay, danger=True)
    def release(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            order_release(actor=actor_of(request), order_id=order.id, **data)
            return "The order was released, and its hold is free."

        intro = "Say why nothing was paid. The order ends, and the agent is told your reason."
        return self.form_page(request, order, submit, ReasonForm(posted(request)), intro=intro)
