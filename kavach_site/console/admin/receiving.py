"""An order's pages for its purchase order: receiving, returning, printing and sending again."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from kavach_site.console.common.base import RecordAdmin, record_page
from kavach_site.console.common.fields import ReasonForm, once_field
from kavach_site.console.common.pages import posted
from kavach_site.console.common.roles import actor_of
from kavach_site.pages.quantities import QuantitiesForm
from kernel.access import READERS, Role
from kernel.errors import InvalidError
from kernel.models import Order, State
from kernel.models.cards import CARD_RAIL
from kernel.money import format_amount
from kernel.orders.fulfilment_status import fulfilment_of, fulfilment_sentence
from kernel.orders.purchase_orders import purchase_order_reissue
from kernel.orders.receiving import order_receive
from kernel.orders.refund_sums import Earlier
from kernel.orders.refunds import order_refund
from kernel.services.purchase_orders import purchase_order_read


class ReceiptForm(QuantitiesForm):
    # No quantity starts filled in: a receipt makes money due, so nothing is assumed to have come.
    everything = forms.BooleanField(label="All that was left has come", required=False)
    close = forms.BooleanField(
        label="No more will come: close the order",
        required=False,
        help_text="The price of what is missing goes back, or is owed by the supplier.",
    )
    units_before = forms.IntegerField(widget=forms.HiddenInput)


class RefundForm(ReasonForm):
    key = once_field("console")


class ReturnForm(QuantitiesForm, RefundForm):
    """A refund by line."""


def refundable(order: Order) -> bool:
    """Only the shop refunds a card."""
    has_money = order.state == State.SETTLED and order.refunded < order.charged
    return has_money and order.rail != CARD_RAIL


def refund_submit(request: HttpRequest, order: Order, data: dict[str, Any]) -> str:
    refunded = order_refund(actor=actor_of(request), order_id=order.id, **data)
    refund = refunded.refunds.get(key=data["key"])
    return f"The refund of {format_amount(refund.amount, order.currency)} is {refund.status}."


def _awaits_goods(order: Order) -> bool:
    fulfilment = fulfilment_of(order)
    return fulfilment is not None and fulfilment.open


def _owed(order: Order) -> int:
    fulfilment = fulfilment_of(order)
    return fulfilment.owed if fulfilment else 0


class ReceivingPages(RecordAdmin):
    @record_page("Receive goods", Role.OPERATOR, icon="inventory_2", when=_awaits_goods)
    def receive(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            everything = data.pop("everything")
            if everything and (data["lines"] or data["close"]):
                message = "Leave the rest of the form empty, or untick this."
                raise InvalidError("ambiguous_receipt", message, "everything")
            data["lines"] = None if everything else data["lines"] or {}
            received = order_receive(actor=actor_of(request), order_id=order.id, **data)
            return fulfilment_sentence(received)

        fulfilment = fulfilment_of(order)
        received = fulfilment.received if fulfilment else {}
        initial = {"units_before": sum(received.values())}
        form = ReceiptForm(posted(request), order, done=received, initial=initial)
        intro = (
            f"{fulfilment_sentence(order)} Count what has now come as described, leaving out "
            "anything wrong or broken. A receipt cannot be undone."
        )
        form.order_fields(["everything"])
        return self.form_page(request, order, submit, form, intro=intro, button="Record")

    @record_page("Record the repayment", Role.OPERATOR, icon="savings", when=_owed)
    def repaid(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            return refund_submit(request, order, data | {"owed": True})

        intro = (
            f"Confirm that the {format_amount(_owed(order), order.currency)} that the supplier "
            "owes has come back, or was never paid. It returns to the wallet and to the mandate's "
            "budget. For a part of it, use Refund."
        )
        return self.form_page(request, order, submit, RefundForm(posted(request)), intro=intro)

    @record_page("Refund by line", Role.OPERATOR, icon="assignment_return", when=refundable)
    def refund_lines(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            return refund_submit(request, order, data | {"lines": data["lines"] or {}})

        form = ReturnForm(posted(request), order, done=Earlier.of(order).lines)
        intro = f"The price of these units, with their tax, goes back to {order.wallet_id}."
        return self.form_page(request, order, submit, form, intro=intro, button="Refund")

    @record_page("Purchase order", *READERS, icon="print", when=fulfilment_of)
    def printed(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        if (fulfilment := fulfilment_of(order)) is None:
            return render(request, "supplier/notice.html", {"notice": "This order has none."})
        context = {"purchase": purchase_order_read(fulfilment), "sandbox": order.sandbox}
        return render(request, "supplier/order.html", context)

    @record_page("Send it again", Role.OPERATOR, icon="forward_to_inbox", when=_awaits_goods)
    def resend(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            purchase_order_reissue(actor=actor_of(request), order_id=order.id)
            return "It was issued again, and the earlier link has ended."

        intro = (
            f"A copy of {order.purchase_order} goes to where the seller is now reached, with a "
            "new link. The earlier link stops working."
        )
        return self.form_page(request, order, submit, intro=intro)
