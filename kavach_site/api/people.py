"""Calls that take a person's own token."""

from django.http import HttpRequest
from django.utils.text import get_text_list
from ninja.security import HttpBearer

from kavach_site.api.throttle import request_count
from kernel.access import Actor, Role, Via, groups_of
from kernel.errors import ForbiddenError
from kernel.services.common import secret_hash
from kernel.services.people import user_authenticate


class PersonToken(HttpBearer):
    """Admits a person who holds any of the roles."""

    def __init__(self, *roles: Role) -> None:
        super().__init__()
        self.roles = roles

    def authenticate(self, request: HttpRequest, token: str) -> Actor:
        user = user_authenticate(token)
        request_count(secret_hash(token))
        if groups_of(user).isdisjoint(self.roles):
            roles = get_text_list([*self.roles], "or")
            message = f"{user.get_username()} does not hold the {roles} role."
            raise ForbiddenError("role_required", message)
        return Actor.person(user, Via.API)


class PersonRequest(HttpRequest):
    auth: Actor
