"""Reading a webhook from Stripe, whose signature is the authentication."""

from django.conf import settings
from pydantic import ValidationError

from kernel.errors import ForbiddenError, KavachError
from kernel.rails.stripe.entities import Event

AUTHORIZATION_REQUEST = "issuing_authorization.request"


def event_verified(body: bytes, signature: str) -> Event:
    secret = settings.STRIPE_WEBHOOK_SECRET
    if not secret:
        message = "Webhooks are refused until STRIPE_WEBHOOK_SECRET is set."
        raise ForbiddenError("webhooks_off", message)

    from kernel.rails.stripe.gateway import event_is_signed

    if not event_is_signed(body, signature, secret):
        message = "The signature is not a recent one of Stripe's for this body."
        raise KavachError("bad_signature", message, "Stripe-Signature")
    try:
        return Event.model_validate_json(body)
    except ValidationError:
        raise KavachError("bad_event", "The body is not a Stripe event.") from None
