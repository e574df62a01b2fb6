"""What a signed-in person may open. Services check the role again before they write."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.text import get_text_list

from kernel.access import Actor, Role, Via, groups_of, user_named


def holds(request: HttpRequest, *roles: Role) -> bool:
    """Whether the person holds any of these roles. One query a request, however often asked."""
    if "kavach_groups" not in vars(request):
        vars(request)["kavach_groups"] = groups_of(request.user)
    return any(role in vars(request)["kavach_groups"] for role in roles)


def require(request: HttpRequest, *roles: Role) -> None:
    if not holds(request, *roles):
        raise PermissionDenied(f"This page is for the {get_text_list(list(roles))} role.")


def actor_of(request: HttpRequest) -> Actor:
    return Actor.person(user_named(request.user.get_username()), Via.CONSOLE)
