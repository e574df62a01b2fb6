"""What can happen to a waiting order besides an answer: a second look, a cancel, a deadline."""

from collections.abc import Callable
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from kernel import clock, lookup
from kernel.access import SYSTEM, Actor
from kernel.errors import ConflictError
from kernel.models import Agent, Order, State
from kernel.orders.change import OrderChange
from kernel.orders.damage import skipping_damage
from kernel.orders.judge import Judgement, carry_out, deciding, weigh
from kernel.orders.rails import WALLET_RAIL
from kernel.store import locks
from kernel.store.decision_inputs import read_inputs


def waiting_orders() -> QuerySet[Order]:
    """Nearest deadline first."""
    return Order.objects.filter(state=State.AWAITING_APPROVAL).order_by("deadline", "id")


def judge_again(change: OrderChange) -> None:
    """Run the rules on a locked, waiting order under today's policy, and save the change."""
    carry_out(change, weigh_again(change))


def weigh_again(change: OrderChange) -> Judgement:
    order = change.order
    inputs = read_inputs(
        agent_id=order.agent_id,
        quote_id=order.quote_id,
        cart=order.cart,
        now=change.now,
        order_id=order.id,
        period=order.period,
    )
    if inputs is None:
        raise lookup.not_found("quote", order.quote_id)
    return weigh(order, inputs, change.now)


def expire_if_overdue(order: Order) -> bool:
    """For a locked order. The deadline holds whether or not the sweep has come by."""
    if not _overdue(order):
        return False
    change = OrderChange(order, SYSTEM, clock.now())
    missed = "approved" if order.waiting else "recorded as paid"
    change.end(State.EXPIRED, f"The deadline passed before it was {missed}.")
    change.save()
    return True


def orders_reconsider(*, actor: Actor, **which: str) -> None:
    """Decide the matching waiting orders again, after a change to something that they rest on."""
    for_each_waiting(waiting_orders().filter(**which), judge_again, actor=actor)


def for_each_waiting(
    orders: QuerySet[Order], step: Callable[[OrderChange], None], *, actor: Actor
) -> None:
    """Take a step on each that still waits, after a change that has already been committed.

    Each gets a transaction of its own, which keeps the lock order. If the process dies midway
    nothing is unsafe, as an answer runs the rules again too.
    """

    def reconsider(order_id: str) -> None:
        order = locks.lock_order(order_id)
        if not expire_if_overdue(order) and order.waiting:
            step(OrderChange(order, actor, clock.now()))

    for order_id in list(orders.values_list("id", flat=True)):
        with skipping_damage(order_id):
            deciding(partial(reconsider, order_id))


def order_current(*, agent: Agent, order_id: str) -> Order:
    """The agent's order, expired first if its deadline has passed ahead of the sweep."""
    order = lookup.get(agent.orders.all(), order_id)
    if _overdue(order):
        with transaction.atomic():
            order = locks.lock_order(order_id)
            expire_if_overdue(order)
    return order


def order_cancel(*, agent: Agent, order_id: str) -> Order:
    lookup.get(agent.orders.only("id", "agent_id"), order_id)
    with transaction.atomic():
        order = locks.lock_order(order_id)
        if not expire_if_overdue(order) and order.waiting:
            change = OrderChange(order, Actor.agent(agent.id), clock.now())
            change.end(State.CANCELLED, "The agent cancelled it.")
            change.save()
            return order
    raise ConflictError(
        "not_waiting",
        f"Only an order that is waiting for approval can be cancelled; this one is {order.state}.",
    )


def _overdue(order: Order) -> bool:
    """A rail ends its own orders, since only it knows whether a payment is under way."""
    if order.state == State.AUTHORIZED and order.rail == WALLET_RAIL:
        return order.pay_by is not None and order.pay_by <= clock.now()
    return order.waiting and order.deadline is not None and order.deadline <= clock.now()
