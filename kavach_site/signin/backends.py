"""A session names the backend that began it, and ends when the settings no longer list that one.

So requiring codes, or dropping the provider, closes every door to the sessions from before.
"""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest


class PasswordAndCode(ModelBackend):
    """Takes the place of Django's own under KAVACH_REQUIRE_MFA."""


class Provider(ModelBackend):
    def authenticate(self, request: HttpRequest | None, *args: Any, **credentials: Any) -> None:
        return None
