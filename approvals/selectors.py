"""What the inbox and the console read."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from approvals.board import Board, Viewer
from approvals.models import Delivery
from kernel.models import Order, State

UNDELIVERED = Q(status__in=[Delivery.Status.PENDING, Delivery.Status.FAILED]) & ~Q(error="")


def waiting_count(request: HttpRequest) -> int:
    """How many orders wait for this person's approval."""
    viewer = Viewer.of(request.user)
    return len(Board.read().open_to(viewer)) if viewer.is_approver else 0


def asked_orders() -> QuerySet[Order]:
    """Those that people were asked about, whatever came of it."""
    return Order.objects.filter(digest__gt="")


def decided_orders() -> QuerySet[Order]:
    """The inbox's history, latest first."""
    return asked_orders().exclude(state=State.AWAITING_APPROVAL).order_by("-changed_at", "-id")


def undelivered() -> QuerySet[Delivery]:
    """Mail and webhooks that have failed at least once and are still not through."""
    return Delivery.objects.filter(UNDELIVERED)
