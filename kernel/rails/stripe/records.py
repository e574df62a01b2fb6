"""What every part of the rail reads and writes under the wallet's lock."""

from functools import partial

from django.db.models import QuerySet

from kernel import clock
from kernel.access import Actor, Via
from kernel.audit import chains
from kernel.models import Card, CardAuthorization, Order, SellerAccount, State
from kernel.orders import change as order_change
from kernel.orders.payable import why_not_payable

Status = CardAuthorization.Status

STRIPE = Actor("kavach:stripe", Via.RAIL)
# The agent, or whoever has the card's number, can cause these, and each is an event.
MAX_ATTEMPTS = 20
# Stripe lets a single-use card survive one uncaptured authorization of up to 1.00.
MAX_CHECK = 100

changing = partial(order_change.changing, actor=STRIPE)


def card_of(order_id: str) -> Card:
    """Made on first use, for an order that the kernel has authorized."""
    cards = Card.objects.select_related("order")
    return cards.get_or_create(order_id=order_id, defaults={"ask_at": clock.now()})[0]


def uses(order: Order) -> QuerySet[CardAuthorization]:
    """The authorization that used the card up, if one has. A check does not."""
    approved = order.card_authorizations.filter(allowed__gt=0)
    return approved.filter(status__in=(Status.PENDING, Status.ENDED))


def may_be_check(order: Order, use: CardAuthorization) -> bool:
    """It counts as the payment until it ends with no capture, or the shop asks for another."""
    if use.status != Status.PENDING or use.allowed > MAX_CHECK or use.allowed == order.total:
        return False
    return not order.card_authorizations.filter(status=Status.CHECK).exists()


def why_unusable(order: Order, card: Card) -> str | None:
    """Why the agent cannot pay with the card now."""
    if order.state != State.AUTHORIZED:
        return f"The order is {State(order.state).label.lower()}."
    if uses(order).exists():
        return "The card has been used."
    if card.attempts >= MAX_ATTEMPTS:
        return f"The card was tried {MAX_ATTEMPTS} times."
    if order.pay_by is None or order.pay_by <= clock.now():
        return "Its card was not used in time."
    return why_not_payable(order)


def merchants_pin(actor: Actor, account: SellerAccount, network_ids: list[str], order: str) -> None:
    """From now on only these may charge the merchant's cards. Hold the account's lock."""
    before, account.card_merchants = account.card_merchants, network_ids
    account.save(update_fields=["card_merchants"])
    change = {"before": {"card_merchants": before}, "after": {"card_merchants": network_ids}}
    chains.record("seller", account.pk, "seller.pinned", actor, order=order, **change)
