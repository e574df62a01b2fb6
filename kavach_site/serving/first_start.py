"""What a new installation gets when it is first served."""

import secrets

from django.contrib.auth.models import User

from kavach_site.home import home_lock
from kernel.access import SHELL, Role
from kernel.services.people import user_add

FIRST_USER = "admin"


def first_start() -> str | None:
    """Safe at every start. Returns the first user's password, if this call added that user."""
    with home_lock("setup"):
        if User.objects.exists():
            return None
        password = secrets.token_urlsafe(15)
        user_add(actor=SHELL, username=FIRST_USER, groups=list(Role), password=password)
        return password
