"""The sweep alone brings every order to its end; Stripe's events only make it sooner."""

import logging
from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from kernel import clock
from kernel.errors import KavachError
from kernel.models import Card, CardAuthorization, Order, RailIncident, State
from kernel.models.cards import CARD_RAIL
from kernel.orders.payable import why_not_payable
from kernel.rails.failures import GatewayError, UnclearError
from kernel.rails.incidents import incident_raise
from kernel.rails.stripe.booking import card_book
from kernel.rails.stripe.config import configured_account
from kernel.rails.stripe.issuing import card_cancel, card_issue, may_exist_unknown
from kernel.rails.stripe.records import card_of, changing, uses, why_unusable
from kernel.rails.sweeping import REPORT_FAILURE_AFTER, ask_in_turn

if TYPE_CHECKING:
    from kernel.rails.stripe.gateway import Gateway

logger = logging.getLogger(__name__)

LONGEST_PAUSE_WHILE_RESERVED = timedelta(minutes=10)
LONGEST_PAUSE = timedelta(days=1)
# A cancelled card can still be charged and refunded. After this, only an event prompts a look.
WATCH_AFTER_END = timedelta(days=190)


def cards_sweep() -> None:
    """Look at the cards that are due, longest waiting first."""
    open_orders = Order.objects.filter(state=State.AUTHORIZED, rail=CARD_RAIL)
    for order_id in list(open_orders.filter(card=None).values_list("id", flat=True)):
        card_of(order_id)
    ask_in_turn(Card.objects.filter(ask_at__lte=clock.now()).order_by("ask_at"), order_reconcile)


def card_reconcile(reference: str) -> None:
    """An event may be stale, repeated or out of turn, so it is only a reason to go and ask."""
    if card := Card.objects.filter(reference=reference).first():
        order_reconcile(card.pk)


def order_reconcile(order_id: str) -> Exception | None:
    card_of(order_id)
    _end_if_over(order_id, heard=False)
    return ask(order_id, _reconcile)


def ask(order_id: str, work: Callable[["Gateway", str], None]) -> Exception | None:
    """Run `work` against Stripe, and plan the next look whatever comes of it."""
    from kernel.rails.stripe.gateway import Gateway

    order = card_of(order_id).order
    try:
        with closing(Gateway(configured_account(sandbox=order.sandbox))) as gateway:
            work(gateway, order_id)
    except (GatewayError, KavachError) as failure:
        logger.warning("Stripe could not be asked about %s: %s", order_id, failure)
        _plan(order_id, failure)
        return failure
    _plan(order_id, None)
    return None


def _reconcile(gateway: "Gateway", order_id: str) -> None:
    card_issue(gateway, order_id)
    card, asked_at = card_of(order_id), clock.now()
    if card.reference is None:
        return
    remotes, moved = gateway.authorizations(card.reference), gateway.transactions(card.reference)
    if any((each.card, each.currency) != (card.reference, card.order.currency) for each in moved):
        raise UnclearError("Stripe lists a transaction of another card or currency.")
    card_book(order_id, remotes, moved, as_of=asked_at)
    _end_if_over(order_id, heard=True)
    card = card_of(order_id)
    if card.order.final:
        card_cancel(gateway, card)


def _end_if_over(order_id: str, *, heard: bool) -> None:
    """Never while a shop has money reserved, whatever has been frozen since.

    Once the agent has the number, expiry waits until Stripe has been `heard`, since Stripe may
    have approved a charge by itself.
    """
    with changing(order_id) as change:
        order, use = change.order, uses(change.order).first()
        if order.final or (use and use.status == CardAuthorization.Status.PENDING):
            return
        if use:
            change.end(State.EXPIRED, "The shop used the card up, and then took nothing.")
        elif stop := why_not_payable(order):
            change.end(State.REFUSED, stop)
        elif (why := why_unusable(order, order.card)) and (heard or not order.card.shown):
            change.end(State.EXPIRED, why)
        else:
            return
        change.save()


def _plan(order_id: str, failure: Exception | None) -> None:
    with changing(order_id) as change:
        order, card = change.order, change.order.card
        card.ask_at = _next_look(order, card, change.now, failed=failure is not None)
        card.failing_since = (card.failing_since or change.now) if failure else None
        card.save(update_fields=["ask_at", "failing_since"])
        if card.failing_since is None or not _unfinished(order, card):
            order.incidents.filter(kind=RailIncident.Kind.UNANSWERED).delete()
        elif change.now - card.failing_since >= REPORT_FAILURE_AFTER and incident_raise(
            change, RailIncident.Kind.UNANSWERED, str(failure)
        ):
            change.save()


def _unfinished(order: Order, card: Card) -> bool:
    is_live = card.reference is not None and not card.cancelled
    return not order.final or is_live or may_exist_unknown(card)


def _next_look(order: Order, card: Card, now: datetime, *, failed: bool) -> datetime | None:
    """An unused card at every sweep, and then ever more rarely."""
    if not order.final and not failed and (use := uses(order).first()):
        return now + min((now - use.decided_at) / 2, LONGEST_PAUSE_WHILE_RESERVED)
    if _unfinished(order, card):
        return now
    since_end = now - order.changed_at
    if card.reference is None or since_end > WATCH_AFTER_END:
        return None
    return now + min(since_end / 2, LONGEST_PAUSE_WHILE_RESERVED if failed else LONGEST_PAUSE)
