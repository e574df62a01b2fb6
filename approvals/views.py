"""The inbox's pages. A script that asks for JSON gets the messages that the socket would send."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe
from django.views.decorators.vary import vary_on_headers

from approvals import messages
from approvals.board import PAGE, Board
from approvals.cards.drawing import cards_page, draw, draw_recent
from approvals.search import HistorySearch, WaitingSearch
from approvals.selectors import decided_orders, escalated_order, escalated_orders
from approvals.viewers import Viewer
from kernel import lookup
from kernel.access import Actor, Via
from kernel.errors import (
    ForbiddenError,
    InvalidError,
    KavachError,
    UnauthenticatedError,
)
from kernel.orders.answers import order_answer

HISTORY_PAGE = 50

View = Callable[..., HttpResponse]


def for_approvers(view: View) -> View:
    @never_cache
    @vary_on_headers("Accept")
    @wraps(view)
    def guarded(request: HttpRequest, **path: str) -> HttpResponse:
        viewer = Viewer.of(request.user)
        try:
            if not request.user.is_authenticated:
                if not _wants_json(request):
                    return redirect_to_login(request.get_full_path())
                raise UnauthenticatedError("signed_out", "You are signed out.")
            if not viewer.is_approver:
                sentence = "The inbox is for approvers. An owner can give you that role."
                raise ForbiddenError("role_required", sentence)
            return view(request, viewer, **path)
        except KavachError as error:
            return _reply(request, "inbox/refusal.html", {}, error)

    return guarded


@require_safe
@for_approvers
def waiting(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    board, search = Board.read().seen_by(viewer), WaitingSearch.of(request.GET)
    found = search.on(board, viewer)
    page = board.page_for(viewer, found, search.cleaned_data["limit"])
    drawn = draw(page)
    drawings = {id: drawn[id] for id in page if id in drawn}
    snapshot = messages.snapshot(board, viewer, drawings, draw_recent()) | {
        "waiting": len(found),
        "next_limit": len(page) + PAGE,
    }
    return _reply(request, "inbox/waiting.html", snapshot, search=search)


@require_http_methods(["GET", "HEAD", "POST"])
@for_approvers
def card(request: HttpRequest, viewer: Viewer, order_id: str) -> HttpResponse:
    escalated_order(order_id, viewer)
    problem = None
    if request.method == "POST":
        try:
            _answer(request, viewer, order_id)
        except KavachError as error:
            problem = error
        if not (problem or _wants_json(request)):
            return redirect("inbox:card", order_id)
    message = messages.changed(Board.read(), viewer, draw([order_id], in_full=True))
    return _reply(request, "inbox/one.html", message, problem)


@require_safe
@for_approvers
def history(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    search = HistorySearch.of(request.GET)
    orders = search.among(viewer.among(decided_orders()))
    if after := request.GET.get("after"):
        last = lookup.get(escalated_orders(), after)
        orders = orders.filter(changed_at__lte=last.changed_at)
        orders = orders.exclude(changed_at=last.changed_at, id__gte=last.id)
    cards, older = cards_page(orders, HISTORY_PAGE)
    count = len(Board.read().open_to(viewer))
    context = {"cards": cards, "older": older, "count": count, "search": search}
    return render(request, "inbox/history.html", context)


def _answer(request: HttpRequest, viewer: Viewer, order_id: str) -> None:
    viewer.check_is(request.POST.get("viewer"))
    answer, reason = request.POST.get("answer"), request.POST.get("reason", "")
    if answer not in ("approve", "deny"):
        raise InvalidError("invalid_answer", "Choose Approve or Deny.", "answer")
    if answer == "deny" and not reason.strip():
        raise InvalidError("reason_required", "Say why, so that the agent knows.", "reason")
    order_answer(
        actor=Actor.person(cast(User, request.user), Via.INBOX),
        order_id=order_id,
        approved=answer == "approve",
        digest=request.POST.get("digest"),
        # The box belongs to Deny: a draft left in it is no comment on an approval.
        reason=reason.replace("\r\n", "\n") if answer == "deny" else "",
    )


def _wants_json(request: HttpRequest) -> bool:
    return request.get_preferred_type(["text/html", "application/json"]) == "application/json"


def _reply(
    request: HttpRequest,
    template: str,
    message: dict[str, Any],
    error: KavachError | None = None,
    **context: object,
) -> HttpResponse:
    status = error.status if error else 200
    message = message | {
        "problem": error.message if error else None,
        "viewer": request.user.get_username(),
    }
    if _wants_json(request):
        return JsonResponse(message, status=status)
    return render(request, template, message | context, status=status)
