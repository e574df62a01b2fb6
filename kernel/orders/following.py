"""Waiting orders follow what they rest on: other orders, the catalog and people's groups.

That keeps their cards true. Nothing is unsafe if it is missed, as an answer decides again too.
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from kernel import clock
from kernel.access import SYSTEM, Actor
from kernel.audit.chains import chain_name
from kernel.models import Event, Order, OrderLine, State
from kernel.orders.change import OrderChange
from kernel.orders.judge import carry_out
from kernel.orders.waiting import for_each_waiting, waiting_orders, weigh_again

# An agent can cause these at will, so both are bounded: the orders that one act brings up again,
# and the decisions that one order gathers this way.
MAX_ORDERS = 50
MAX_DECISIONS = 100
# Those that an agent's request waits for. The sweep comes to the rest.
_AT_ONCE = 3
# Two sweeps' worth.
_LATELY = timedelta(seconds=10)


def orders_follow(orders: QuerySet[Order], *, actor: Actor = SYSTEM) -> None:
    """Decide these waiting orders again, and record only what comes out differently."""

    def follow(change: OrderChange) -> None:
        judgement = weigh_again(change)
        decided = Event.objects.filter(
            chain=chain_name("order", change.order.id), action="order.decided"
        )
        if judgement.differs_from(change.order) and (
            judgement.verdict.outcome != "escalate" or decided.count() < MAX_DECISIONS
        ):
            carry_out(change, judgement)

    for_each_waiting(orders, follow, actor=actor)


def follow_seller_of(order: Order) -> None:
    """After a person's answer, which bears on all that the wallet has waiting with that seller."""
    related = waiting_orders().filter(wallet=order.wallet_id, seller=order.seller_id)
    orders_follow(related.exclude(pk=order.pk)[:MAX_ORDERS])


def follow_goods_of(order: Order) -> None:
    """After an agent's act. Orders for the seller's other goods are left to the sweep."""
    lines = OrderLine.objects.filter(
        wallet=order.wallet_id, product__in=order.cart.quantities(), status=OrderLine.Status.WAITING
    )
    related = waiting_orders().filter(pk__in=lines.values("order"))
    orders_follow(related.exclude(pk=order.pk)[:_AT_ONCE])


def follow_catalog(seller_id: str) -> None:
    """After the commit of a change to these products, whose locks come after a wallet's."""
    waiting = waiting_orders().filter(seller=seller_id)
    transaction.on_commit(lambda: orders_follow(waiting), robust=True)


def follow_recent_changes() -> None:
    changed = Order.objects.filter(
        ~Q(pk=OuterRef("pk")),
        wallet=OuterRef("wallet"),
        seller=OuterRef("seller"),
        state__in=set(State) - {State.REFUSED},
        changed_at__gt=clock.now() - _LATELY,
    )
    orders_follow(waiting_orders().filter(Exists(changed))[:MAX_ORDERS])
