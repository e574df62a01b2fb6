"""What the inbox and the console read."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from pydantic import ValidationError

from approvals.board import Board
from approvals.models import Delivery
from approvals.viewers import Viewer
from kernel.errors import NotFoundError
from kernel.models import Order, State
from kernel.orders.answers import eligible_approvers
from kernel.orders.products import UnreadableOrderError
from kernel.orders.waiting import waiting_orders
from kernel.text import is_id

UNDELIVERED = Q(status__in=Delivery.UNSENT) & ~Q(error="")


def waiting_count(request: HttpRequest) -> int:
    """How many orders wait for this person's approval."""
    viewer = Viewer.of(request.user)
    return len(Board.read().open_to(viewer)) if viewer.is_approver else 0


def short_of_approvers() -> QuerySet[Order]:
    """The waiting orders that too few people are eligible to approve."""
    needs = {id: each.requirement for id, each in Board.read().waiting.items() if each.requirement}
    kinds = {(each.group, each.grantors): each for each in needs.values()}
    eligible = {kind: eligible_approvers(each).count() for kind, each in kinds.items()}
    short = [id for id, each in needs.items() if eligible[each.group, each.grantors] < each.needed]
    return waiting_orders().filter(pk__in=short)


def escalated_orders() -> QuerySet[Order]:
    """Those that people were asked about, whatever came of it."""
    return Order.objects.filter(digest__gt="")


def escalated_order(order_id: str, viewer: Viewer | None = None) -> Order:
    order = escalated_orders().filter(pk=order_id).first() if is_id(order_id) else None
    if order is None or (viewer and not viewer.sees(order.wallet_id)):
        raise NotFoundError("unknown_order", "Nobody was asked to approve an order with this id.")
    if not is_readable(order):
        raise UnreadableOrderError
    return order


def is_readable(order: Order) -> bool:
    """False for a row that was tampered with. The audit names it, and it must stop no other."""
    try:
        _ = order.cart, order.decision, order.shown
    except ValidationError:
        return False
    return True


def decided_orders() -> QuerySet[Order]:
    """The inbox's history, latest first."""
    return escalated_orders().exclude(state=State.AWAITING_APPROVAL).order_by("-changed_at", "-id")


def undelivered() -> QuerySet[Delivery]:
    """Mail and webhooks that have failed at least once and are still not through."""
    return Delivery.objects.filter(UNDELIVERED)
