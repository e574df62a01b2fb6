"""The inbox's pages for change requests. Owners answer them; an approver sees only their own."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from approvals.changes import change_parts
from approvals.viewers import Viewer
from kernel import lookup
from kernel.access import READERS, Actor, Role, Via
from kernel.errors import ForbiddenError, InvalidError, KavachError
from kernel.models import ChangeRequest
from kernel.services.changes import change_collect, change_confirm, change_decline, changes_pending

PAGE = 50

View = Callable[..., HttpResponse]


def _signed_in(view: View) -> View:
    @never_cache
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **path: str) -> HttpResponse:
        viewer = Viewer.of(request.user)
        try:
            if viewer.groups.isdisjoint(Role):
                raise ForbiddenError("role_required", "You hold no role in Kavach.")
            return view(request, viewer, **path)
        except KavachError as error:
            return render(request, "inbox/refusal.html", {"problem": error}, status=error.status)

    return guarded


@require_safe
@_signed_in
def changes(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    pending = _seen_by(viewer, changes_pending()).order_by("id")
    closed = _seen_by(viewer, ChangeRequest.objects.exclude(pk__in=changes_pending()))
    if before := request.GET.get("before"):
        closed = closed.filter(id__lt=lookup.get(closed, before).id)
    recent = list(closed.order_by("-id")[: PAGE + 1])
    context = {
        "cards": [_card(each, viewer) for each in pending[:PAGE]],
        "more": pending.count() > PAGE,
        "closed": recent[:PAGE],
        "older": recent[PAGE - 1].id if len(recent) > PAGE else None,
    }
    return render(request, "inbox/changes.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@_signed_in
def change(request: HttpRequest, viewer: Viewer, change_id: str) -> HttpResponse:
    visible = _seen_by(viewer, ChangeRequest.objects.all())
    lookup.get(visible, change_id)
    problem, secret = None, None
    if request.method == "POST":
        try:
            secret = _answer(request, viewer, change_id)
        except KavachError as error:
            problem = error
        if not (problem or secret):
            return redirect("inbox:change", change_id)
    card = _card(lookup.get(visible, change_id), viewer)
    context = {"card": card, "problem": problem, "secret": secret}
    return render(request, "inbox/change.html", context, status=problem.status if problem else 200)


def _answer(request: HttpRequest, viewer: Viewer, change_id: str) -> str | None:
    viewer.check_is(request.POST.get("viewer"))
    actor = Actor.person(cast(User, request.user), Via.INBOX)
    match request.POST.get("answer"):
        case "confirm":
            change_confirm(actor=actor, change_id=change_id, digest=request.POST.get("digest", ""))
        case "decline":
            change_decline(actor=actor, change_id=change_id, reason=request.POST.get("reason", ""))
        case "collect":
            return change_collect(actor=actor, change_id=change_id)
        case _:
            raise InvalidError("invalid_answer", "Choose Confirm or Decline.", "answer")
    return None


def _seen_by(viewer: Viewer, changes: QuerySet[ChangeRequest]) -> QuerySet[ChangeRequest]:
    if viewer.groups.isdisjoint(READERS):
        changes = changes.filter(asked_by=viewer.name)
    return changes.select_related("author")


def _card(change: ChangeRequest, viewer: Viewer) -> dict[str, Any]:
    is_owner = Role.OWNER in viewer.groups
    is_author = change.author is not None and change.author.get_username() == viewer.name
    parts = change_parts(change, in_full=is_owner)
    return {
        "change": change,
        "parts": [(title, rows, any(row.before for row in rows)) for title, rows in parts],
        "by_agent": change.asked_by.startswith("agent:"),
        "is_author": is_author,
        "may_confirm": is_owner and not is_author,
        "may_decline": is_owner or is_author,
    }
