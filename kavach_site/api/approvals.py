"""The approvers' API, for chat bots and other front ends. It takes a person's own token."""

from datetime import datetime
from typing import cast

from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpResponse
from ninja import Router
from pydantic import Field, StrictBool

from approvals.cards.card import Card
from approvals.cards.drawing import cards_page
from approvals.selectors import escalated_order, escalated_orders, is_readable
from approvals.shapes import RequestView, request_view
from approvals.viewers import Viewer
from kavach_site.api.errors import respond, with_errors
from kavach_site.api.paging import PAGE_SIZE, Page
from kavach_site.api.people import PersonRequest, PersonToken
from kernel.access import Role
from kernel.errors import InvalidError
from kernel.orders.answers import order_answer
from kernel.orders.describe import order_view
from kernel.orders.waiting import waiting_orders
from kernel.terms import Record
from kernel.text import MAX_TEXT, is_id


class NewAnswer(Record):
    approved: StrictBool
    digest: str = Field(max_length=200, description="`approval.digest` of the order as shown.")
    reason: str | None = Field(None, max_length=MAX_TEXT, description="The agent receives it.")


router = Router(tags=["Approvals"], auth=PersonToken(Role.APPROVER))


@router.get("/approvals", response=with_errors({200: Page[RequestView]}, 403))
def list_approvals(request: PersonRequest, cursor: str | None = None) -> HttpResponse:
    """The orders that wait for a person, nearest deadline first."""
    orders = _viewer(request).among(waiting_orders())
    if cursor is not None:
        deadline = _deadline_at(cursor)
        orders = orders.filter(Q(deadline__gt=deadline) | Q(deadline=deadline, id__gt=cursor))
    cards, following = cards_page(orders, PAGE_SIZE)
    return respond(Page(items=list(map(request_view, cards)), next=following))


@router.get("/approvals/{order_id}", response=with_errors({200: RequestView}, 403, 404, 409))
def get_approval(request: PersonRequest, order_id: str) -> HttpResponse:
    """An order that people were asked about, as it now stands."""
    return respond(request_view(Card(escalated_order(order_id, _viewer(request)))))


@router.post(
    "/approvals/{order_id}/answer", response=with_errors({200: RequestView}, 403, 404, 409)
)
def answer_approval(request: PersonRequest, order_id: str, body: NewAnswer) -> HttpResponse:
    """200 means that the answer is recorded; the order's `state` says whether it was paid."""
    if (viewer := _viewer(request)).wallets is not None:
        escalated_order(order_id, viewer)
    order = order_answer(
        actor=request.auth,
        order_id=order_id,
        approved=body.approved,
        digest=body.digest,
        reason=body.reason or "",
    )
    return respond(request_view(Card(order)))


def _viewer(request: PersonRequest) -> Viewer:
    return Viewer.of(cast(User, request.auth.user))


def _deadline_at(cursor: str) -> datetime:
    last = escalated_orders().filter(pk=cursor).first() if is_id(cursor) else None
    # An outside rail moves an order's own deadline once it is approved.
    if last and is_readable(last) and (asked := order_view(last).approval):
        return asked.deadline
    if last and last.deadline:
        return last.deadline
    message = "The cursor must be the `next` of an earlier page."
    raise InvalidError("invalid_cursor", message, "cursor")
