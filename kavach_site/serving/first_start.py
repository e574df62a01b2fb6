"""What a new installation gets when it is first served."""

import logging
import secrets

from django.contrib.auth.models import User

from agents.lab.sandbox.setup import sandbox_prepare
from kavach_site.home import home_lock
from kernel.access import SHELL, Role
from kernel.errors import KavachError
from kernel.services.people import user_add

logger = logging.getLogger(__name__)

FIRST_USER = "admin"


def first_start() -> str | None:
    """Safe at every start. Returns the first user's password, if this call added that user."""
    with home_lock("setup"):
        try:
            sandbox_prepare()
        except KavachError as error:  # no reason to keep live orders waiting
            logger.warning("The sandbox is not ready. %s", error.message)
        if User.objects.exists():
            return None
        password = secrets.token_urlsafe(15)
        user_add(actor=SHELL, username=FIRST_USER, groups=list(Role), password=password)
        return password
