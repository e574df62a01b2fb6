"""The approvers' API, for chat bots and other front ends. It takes a person's own token."""

from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from ninja import Router
from ninja.security import HttpBearer
from pydantic import Field, StrictBool

from approvals.cards.card import Card
from approvals.cards.drawing import cards_of
from approvals.selectors import asked_orders
from approvals.shapes import RequestView, request_view
from kernel.access import Actor, Role, Via, require_person
from kernel.api.errors import respond, with_errors
from kernel.api.paging import PAGE_SIZE, Page
from kernel.api.throttle import request_count
from kernel.errors import InvalidError
from kernel.orders.answers import order_answer
from kernel.orders.describe import order_view
from kernel.orders.waiting import waiting_orders
from kernel.services.common import secret_hash
from kernel.services.people import user_authenticate
from kernel.store import locks
from kernel.terms import Record
from kernel.text import MAX_TEXT, is_id


class ApproverToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User:
        user = user_authenticate(token)
        request_count(secret_hash(token))
        return require_person(Actor.person(user, Via.API), Role.APPROVER)


class ApproverRequest(HttpRequest):
    auth: User


class NewAnswer(Record):
    approved: StrictBool
    digest: str = Field(max_length=200, description="`approval.digest` of the order as shown.")
    reason: str | None = Field(None, max_length=MAX_TEXT, description="The agent receives it.")


router = Router(tags=["Approvals"], auth=ApproverToken())


@router.get("/approvals", response=with_errors({200: Page[RequestView]}, 403))
def list_approvals(request: ApproverRequest, cursor: str | None = None) -> HttpResponse:
    """The orders that wait for a person, nearest deadline first."""
    orders = waiting_orders()
    if cursor is not None:
        last = asked_orders().filter(pk=cursor).first() if is_id(cursor) else None
        # Not the order's own deadline, which an outside rail moves once it is approved.
        asked = order_view(last).approval if last else None
        if asked is None:
            message = "The cursor must be the `next` of an earlier page."
            raise InvalidError("invalid_cursor", message, "cursor")
        orders = orders.filter(
            Q(deadline__gt=asked.deadline) | Q(deadline=asked.deadline, id__gt=cursor)
        )
    cards = cards_of(orders[: PAGE_SIZE + 1])
    following = cards[PAGE_SIZE - 1].order.id if cards[PAGE_SIZE:] else None
    return respond(Page(items=list(map(request_view, cards[:PAGE_SIZE])), next=following))


@router.get("/approvals/{order_id}", response=with_errors({200: RequestView}, 403, 404))
def get_approval(request: ApproverRequest, order_id: str) -> HttpResponse:
    """An order that people were asked about, as it now stands."""
    return respond(request_view(Card(locks.get(asked_orders(), order_id))))


@router.post(
    "/approvals/{order_id}/answer", response=with_errors({200: RequestView}, 403, 404, 409)
)
def answer_approval(request: ApproverRequest, order_id: str, body: NewAnswer) -> HttpResponse:
    """200 means that the answer is recorded; the order's `state` says whether it was paid."""
    order = order_answer(
        actor=Actor.person(request.auth, Via.API),
        order_id=order_id,
        approved=body.approved,
        digest=body.digest,
        reason=body.reason or "",
    )
    return respond(request_view(Card(order)))
