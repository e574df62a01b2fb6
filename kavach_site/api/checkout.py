"""Where news of a payment comes in. Razorpay's signatures are the authentication."""

from typing import Self

from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import Field

from kavach_site.api.errors import ErrorView, respond, with_errors
from kavach_site.api.orders import unpaid_view
from kernel.models import State
from kernel.orders.describe import order_view
from kernel.rails.razorpay.entities import OrderId, PaymentId
from kernel.rails.razorpay.messages import payment_confirm, webhook_receive
from kernel.rails.razorpayx.news import payout_webhook_receive
from kernel.terms import Cart, Decimals, Record

router = Router(tags=["Razorpay"], auth=None)


class Confirmation(Record):
    """What Checkout hands to its `handler`."""

    razorpay_order_id: OrderId
    razorpay_payment_id: PaymentId
    razorpay_signature: str = Field(max_length=256)


class PayerView(Cart):
    """What a payer may see of an order. Who approved it, and why they were asked, is left out."""

    id: str
    state: State
    final: bool
    summary: str
    seller_id: str
    receipt: str | None = Field(description="A signed token, once the order is settled.")
    refunded: int
    decimals: Decimals

    @classmethod
    def out_of(cls, view: Record) -> Self:
        return cls(**{name: getattr(view, name) for name in cls.model_fields})


class UnpaidPayerView(PayerView, ErrorView):
    """An order that ended without payment, with the four error fields beside its own."""


class WebhookReceipt(Record):
    known: bool = Field(description="Whether the event was about one of Kavach's orders.")


@router.post(
    "/checkout/confirm",
    response=with_errors({200: PayerView, 202: PayerView, 402: UnpaidPayerView}, 404, 409),
)
def confirm_payment(request: HttpRequest, body: Confirmation) -> HttpResponse:
    """200 is settled, 202 is not confirmed yet, and 402 had ended, so the money goes back."""
    view = order_view(
        payment_confirm(
            reference=body.razorpay_order_id,
            payment_id=body.razorpay_payment_id,
            signature=body.razorpay_signature,
        )
    )
    if view.state == State.SETTLED:
        return respond(PayerView.out_of(view))
    if view.final:
        return respond(UnpaidPayerView.out_of(unpaid_view(view)), 402)
    return respond(PayerView.out_of(view), 202)


@router.post("/webhooks/razorpay", response=with_errors({200: WebhookReceipt}, 403))
def receive_webhook(request: HttpRequest) -> HttpResponse:
    """An event from Razorpay, with the signature of its raw bytes in `X-Razorpay-Signature`."""
    signature = request.headers.get("X-Razorpay-Signature", "")
    receivers = webhook_receive, payout_webhook_receive
    known = any(receive(body=request.body, signature=signature) for receive in receivers)
    return respond(WebhookReceipt(known=known))
