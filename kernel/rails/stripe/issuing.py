"""Making an order's card, giving its number to the agent, and cancelling it."""

from contextlib import closing
from datetime import timedelta
from typing import TYPE_CHECKING

from django.views.decorators.debug import sensitive_variables

from kernel import clock, lookup
from kernel.access import Actor
from kernel.errors import ConflictError, UnavailableError
from kernel.models import Agent, Card, Order, State
from kernel.models.cards import CARD_RAIL
from kernel.orders.change import OrderChange
from kernel.orders.identity import purchase_id
from kernel.rails.by_hand import checkout_difference
from kernel.rails.failures import GatewayError, RejectedError
from kernel.rails.stripe.config import configured_account
from kernel.rails.stripe.entities import CardSecrets
from kernel.rails.stripe.records import changing, why_unusable
from kernel.terms import Cart

if TYPE_CHECKING:
    from kernel.rails.stripe.gateway import Gateway

# Stripe may forget an idempotency key after a day, and would then make a second card.
KEY_LIFE = timedelta(hours=23)


def may_exist_unknown(card: Card) -> bool:
    """It was asked for, the reply was lost, and asking again can still find it."""
    asked = card.requested_at
    return card.reference is None and asked is not None and clock.now() - asked < KEY_LIFE


def card_issue(gateway: "Gateway", order_id: str) -> None:
    """A lost request is repeated even once the order has ended, to find the card and cancel it."""
    with changing(order_id) as change:
        order, card = change.order, change.order.card
        if not card.key and not why_unusable(order, card):
            # From the purchase, so that its retry after a restore meets the first card.
            card.key, card.requested_at = f"kavach-card-{purchase_id(order)}", change.now
            card.cardholder = gateway.account.cardholder
            card.save()
    if not may_exist_unknown(card):
        return
    try:
        issued = gateway.card_create(
            key=card.key, cardholder=card.cardholder, limit=order.total, currency=order.currency
        )
    except RejectedError as rejection:
        _give_up(order_id, f"No card could be made. {rejection}")
        return
    with changing(order_id) as change:
        if Card.objects.filter(pk=order_id, reference=None).update(reference=issued.id):
            change.order.rail_reference = issued.id
            live = gateway.account.live
            change.note("card.issued", rail_order=issued.id, last4=issued.last4, live=live)
            change.save()


def _give_up(order_id: str, why: str) -> None:
    with changing(order_id) as change:
        unmade = Card.objects.filter(pk=order_id, reference=None).update(requested_at=None)
        if unmade and not change.order.final:
            change.end(State.REFUSED, why)
            change.save()


def card_cancel(gateway: "Gateway", card: Card) -> None:
    if card.reference is None or card.cancelled:
        return
    gateway.card_cancel(card.reference)
    with changing(card.pk) as change:
        if Card.objects.filter(pk=card.pk, cancelled=False).update(cancelled=True):
            change.note("card.cancelled")
            change.save()


def order_to_pay_by_card(*, agent: Agent, order_id: str) -> Order:
    order = lookup.get(agent.orders.all(), order_id)
    _check_usable(order)
    return order


@sensitive_variables()
def card_reveal(
    *, agent: Agent, order_id: str, checkout: Cart | None = None, source: str | None = None
) -> CardSecrets:
    """Fetched from Stripe each time, and kept nowhere. `checkout` is as for `order_hand_over`."""
    from kernel.rails.stripe.gateway import Gateway

    order = order_to_pay_by_card(agent=agent, order_id=order_id)
    if order.kind == "observed" and checkout is None:
        raise ConflictError("checkout_unread", "The shop's checkout could not be read again.")
    with closing(Gateway(configured_account(sandbox=order.sandbox))) as gateway:
        try:
            secrets = gateway.card_secrets(order.rail_reference)
        except GatewayError as failure:
            raise UnavailableError("rail_unavailable", f"{failure} Ask again.") from None
    if secrets.status != "active":
        raise ConflictError("card_unusable", "The card is no longer active at Stripe.")
    with changing(order_id, actor=Actor.agent(agent.id)) as change:
        _check_usable(change.order)  # a freeze may have come meanwhile
        difference = checkout and checkout_difference(order, checkout)
        if difference:
            change.end(State.REFUSED, difference, checkout=checkout, source=source)
            change.save()
        else:
            _note_shown(change, checkout, source)
    if difference:  # after the commit, which frees the hold
        raise ConflictError("checkout_changed", f"Do not pay it. {difference}")
    return secrets


def _note_shown(change: OrderChange, checkout: Cart | None, source: str | None) -> None:
    card = change.order.card
    if card.shown and not checkout:
        return
    if checkout:
        card.attempts += 1
        change.note("order.handed_over", checkout=checkout, source=source)
    if not card.shown:
        card.shown = True
        change.note("card.shown")
    card.save(update_fields=["attempts", "shown"])
    change.save()


def _check_usable(order: Order) -> None:
    if order.rail != CARD_RAIL:
        raise ConflictError("not_paid_by_card", "This order is not paid by card.")
    card = Card.objects.filter(pk=order.id).first() or Card()
    if obstacle := why_unusable(order, card):
        raise ConflictError("card_unusable", f"There is no card to pay with. {obstacle}")
    if not order.rail_reference:
        raise UnavailableError("card_not_ready", "The card has not been made yet; ask again.")
