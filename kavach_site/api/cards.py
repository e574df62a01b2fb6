"""Paying by card: its number for the agent's own code, and Stripe's webhook."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import datetime

from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.debug import sensitive_variables
from ninja import Router
from pydantic import Field

from agents.jobs import job_send
from agents.shops import card_hand_over
from kavach_site.api.errors import respond, with_errors
from kavach_site.api.requests import AgentRequest
from kernel.errors import UnavailableError
from kernel.rails.stripe.authorizing import charge_answer
from kernel.rails.stripe.config import API_VERSION
from kernel.rails.stripe.entities import Event
from kernel.rails.stripe.events import AUTHORIZATION_REQUEST, event_verified
from kernel.terms import Record

logger = logging.getLogger(__name__)
router = Router(tags=["Cards"])

# Stripe waits two seconds, the journey both ways included.
DECIDE_SECONDS = 1.0
COMMIT_SECONDS = 0.25
# A lock or a database connection can keep these waiting, and never the reply.
_deciders = ThreadPoolExecutor(8, "card")


class CardView(Record):
    """Type it into the shop's page. Keep it from models, logs and files."""

    number: str = Field(repr=False)
    cvc: str = Field(repr=False)
    exp_month: int
    exp_year: int
    brand: str
    name: str
    billing_address: dict[str, str | None]
    url: str = Field(description="The page at which to pay.")
    amount: int = Field(description="The most that it pays.")
    currency: str
    pay_by: datetime | None


class StripeReply(Record):
    approved: bool | None = Field(description="Null unless the event asks for an authorization.")


@router.get("/orders/{order_id}/card", response=with_errors({200: CardView}, 404, 409))
@sensitive_variables()
def get_card(request: AgentRequest, order_id: str) -> HttpResponse:
    """The single-use card of an order whose `next` is `pay`. It is not an MCP tool."""
    order, url, card = card_hand_over(agent=request.auth, order_id=order_id)
    view = CardView(
        **card.model_dump(exclude={"number", "cvc", "status"}),
        number=card.number.get_secret_value(),
        cvc=card.cvc.get_secret_value(),
        url=url,
        amount=order.total,
        currency=order.currency,
        pay_by=order.pay_by,
    )
    return respond(view, headers={"Cache-Control": "no-store"})


@router.post("/webhooks/stripe", auth=None, response=with_errors({200: StripeReply}, 403))
def receive_stripe_event(request: HttpRequest) -> HttpResponse:
    """An event from Stripe, with the signature of its raw bytes in `Stripe-Signature`."""
    deadline = time.monotonic() + DECIDE_SECONDS
    event = event_verified(request.body, request.headers.get("Stripe-Signature", ""))
    approved = None
    if event.type == AUTHORIZATION_REQUEST:
        approved = _answer_in_time(event, deadline)
    elif event.card:
        _have_a_worker_look(event.card)
    return respond(StripeReply(approved=approved), headers={"Stripe-Version": API_VERSION})


def _have_a_worker_look(card: str) -> None:
    """Asking Stripe from here would tie up the threads that its requests need."""
    if not job_send("kernel.ask_card", card):
        raise UnavailableError("queue_unavailable", "Send the event again later.")


def _answer_in_time(event: Event, deadline: float) -> bool:
    """An error status would leave the answer to a setting at Stripe, so every fault declines."""
    answer = _deciders.submit(copy_context().run, _answer, event, deadline)
    try:
        return answer.result(deadline + COMMIT_SECONDS - time.monotonic())
    except Exception:
        answer.cancel()
        logger.exception("Declined %s, which could not be decided in time", event.id)
        return False


def _answer(event: Event, deadline: float) -> bool:
    try:
        return charge_answer(event, deadline=deadline)
    finally:
        connection.close()
