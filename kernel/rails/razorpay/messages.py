"""The two messages that come in: the browser's confirmation and Razorpay's webhook.

One states no amount or status and the other may be stale, so each is only a reason to go and ask.
"""

from functools import partial
from typing import TYPE_CHECKING

from django.conf import settings
from pydantic import AliasPath, BaseModel, Field, ValidationError

from kernel.errors import ConflictError, ForbiddenError, KavachError, NotFoundError
from kernel.models import Order, RailIncident, RailOrder, RailPayment, State
from kernel.rails.razorpay.asking import ask
from kernel.rails.razorpay.config import configured_account
from kernel.rails.razorpay.entities import OrderId, PaymentId, PayoutId
from kernel.rails.razorpay.failures import KeysChangedError
from kernel.rails.razorpay.payments import payment_take
from kernel.rails.razorpay.records import RAIL_NAME, rail_orders
from kernel.rails.razorpay.refunds import refunds_send, refunds_sync
from kernel.rails.razorpay.signatures import payment_is_signed, webhook_is_signed

if TYPE_CHECKING:
    from kernel.rails.razorpay.gateway import Gateway


class WebhookEvent(BaseModel):
    event: str
    payment_id: PaymentId | None = Field(
        None, validation_alias=AliasPath("payload", "payment", "entity", "id")
    )
    order_id: OrderId | None = Field(
        None, validation_alias=AliasPath("payload", "payment", "entity", "order_id")
    )
    refunded_payment_id: PaymentId | None = Field(
        None, validation_alias=AliasPath("payload", "refund", "entity", "payment_id")
    )
    payout_id: PayoutId | None = Field(
        None, validation_alias=AliasPath("payload", "payout", "entity", "id")
    )
    payout_key: str | None = Field(
        None, validation_alias=AliasPath("payload", "payout", "entity", "reference_id")
    )


def payment_confirm(*, reference: str, payment_id: str, signature: str) -> Order:
    """The order as it then stands: still AUTHORIZED if Razorpay could not be asked just now."""
    secret = configured_account().key_secret
    if not payment_is_signed(
        order_id=reference, payment_id=payment_id, signature=signature, key_secret=secret
    ):
        raise KavachError(
            "bad_signature",
            "The signature is not Razorpay's for this payment.",
            "razorpay_signature",
        )
    rail_order = rail_orders().filter(reference=reference).first()
    if rail_order is None:
        raise NotFoundError(
            "unknown_order", f"Kavach did not open {reference}.", "razorpay_order_id"
        )
    failure = ask(rail_order.pk, partial(_look_at_payment, payment_id))
    if isinstance(failure, KeysChangedError):
        raise ConflictError("keys_changed", "This order was opened under other Razorpay keys.")
    order = Order.objects.get(pk=rail_order.pk)
    mismatch = order.incidents.filter(kind=RailIncident.Kind.MISMATCH, reference=payment_id).first()
    if mismatch and order.state == State.AUTHORIZED:
        raise ConflictError("payment_mismatch", mismatch.detail, "razorpay_payment_id")
    return order


def webhook_receive(*, body: bytes, signature: str) -> bool:
    """Whether the event concerned an order of Kavach's. If asking fails, the sweep takes over."""
    event = event_verified(body, signature)
    if event.refunded_payment_id:
        taken = RailPayment.objects.filter(order__rail=RAIL_NAME).exclude(
            fate=RailPayment.Fate.UNCAPTURED
        )
        if payment := taken.filter(pk=event.refunded_payment_id).first():
            ask(payment.order_id, lambda gateway, _: refunds_sync(gateway, payment))
            return True
    if event.order_id and event.payment_id:
        ours = rail_orders().filter(reference=event.order_id).values_list("pk", flat=True)
        if order_id := ours.first():
            ask(order_id, partial(_look_at_payment, event.payment_id))
            return True
    return False


def event_verified(body: bytes, signature: str) -> WebhookEvent:
    secret = settings.RAZORPAY_WEBHOOK_SECRET
    if not secret:
        raise ForbiddenError(
            "webhooks_off", "Webhooks are refused until RAZORPAY_WEBHOOK_SECRET is set."
        )
    if not webhook_is_signed(body=body, signature=signature, webhook_secret=secret):
        raise KavachError(
            "bad_signature",
            "The signature is not Razorpay's for this body.",
            "X-Razorpay-Signature",
        )
    try:
        return WebhookEvent.model_validate_json(body)
    except ValidationError as error:
        raise KavachError("bad_event", "The body is not a Razorpay event.") from error


def _look_at_payment(payment_id: str, gateway: "Gateway", rail_order: RailOrder) -> None:
    payment_take(gateway, rail_order.pk, gateway.payment_fetch(payment_id))
    refunds_send(gateway, rail_order)
