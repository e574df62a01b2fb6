"""The pages for one-time codes: after the password, and in a person's own account."""

import re
from datetime import timedelta
from typing import Any, cast

import pyotp
from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.views.decorators.cache import never_cache

from kavach_site.console.common.fields import password_field
from kavach_site.console.common.pages import done, form_page, posted, show, warn
from kavach_site.console.common.roles import actor_of
from kernel import clock
from kernel.access import Actor, Via
from kernel.errors import InvalidError
from kernel.models import SecondFactor
from kernel.services.encryption import secret_decrypt, secret_encrypt
from kernel.services.second_factors import (
    has_second_factor,
    second_factor_add,
    second_factor_check,
    second_factor_remove,
)

TIME_TO_ANSWER = timedelta(minutes=10)
_WAITING = "awaits_code"
_NEW_SECRET = "new_code_secret"
_FEW_LEFT = 3
_ANY_CODE = "Enter the code from your authenticator app, or one of your recovery codes."


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=40,
        widget=forms.TextInput(
            {"autocomplete": "one-time-code", "autocapitalize": "none", "autofocus": True}
        ),
    )


class SetUpForm(CodeForm):
    current = password_field("Your password", autocomplete="current-password")


def ask_for_code(request: HttpRequest, user: Any, *, then: str) -> HttpResponseRedirect:
    auth.logout(request)
    request.session[_WAITING] = {
        "user": user.pk,
        "password": user.get_session_auth_hash(),
        "backend": user.backend,
        "until": clock.to_micros(clock.now() + TIME_TO_ANSWER),
        "then": then,
    }
    return HttpResponseRedirect(reverse("signin:code"))


@never_cache
def sign_in(request: HttpRequest) -> HttpResponseBase:
    waiting = request.session.get(_WAITING, {})
    user = User.objects.filter(pk=waiting.get("user"), is_active=True).first()
    if (
        user is None
        or user.get_session_auth_hash() != waiting["password"]
        or clock.from_micros(waiting["until"]) < clock.now()
    ):
        messages.info(request, "Enter your password again.")
        return HttpResponseRedirect(settings.LOGIN_URL)
    actor = Actor.person(user, Via.CONSOLE)

    def admit() -> None:
        del request.session[_WAITING]
        auth.login(request, user, waiting["backend"])

    def check(data: dict[str, Any]) -> HttpResponseBase:
        second_factor_check(actor=actor, code=data["code"])
        admit()
        if (left := len(user.second_factor.recovery_hashes)) <= _FEW_LEFT:
            warn(request, [f"Recovery codes left: {left}. Set up your codes again to get more."])
        return HttpResponseRedirect(waiting["then"])

    def set_up(data: dict[str, Any]) -> HttpResponseBase:
        codes = _add(request, actor, data["code"])
        admit()
        return _show_recovery_codes(request, codes, then=waiting["then"])

    if has_second_factor(user):
        submit, page = check, {"title": "One-time code", "intro": _ANY_CODE}
    else:
        submit, page = set_up, _set_up_page(request, user)
    form, template = CodeForm(posted(request)), "signin/code.html"
    return form_page(request, submit, form, back=settings.LOGIN_URL, template=template, **page)


def account(request: HttpRequest) -> HttpResponseBase:
    user, home = cast(User, request.user), reverse("admin:index")

    def set_up(data: dict[str, Any]) -> HttpResponseBase:
        if not user.check_password(data["current"]):
            raise InvalidError("wrong_password", "That is not your password.", "current")
        codes = _add(request, actor_of(request), data["code"])
        request.session.cycle_key()  # every session has ended, and this one goes on
        return _show_recovery_codes(request, codes, then=home)

    def remove(data: dict[str, Any]) -> HttpResponseBase:
        second_factor_check(actor=actor_of(request), code=data["code"])
        second_factor_remove(actor=actor_of(request), user=user)
        auth.logout(request)
        return done(request, "Your one-time codes were removed.", settings.LOGIN_URL)

    if factor := SecondFactor.objects.filter(user=user).first():
        intro = (
            f"They are on, with {len(factor.recovery_hashes)} recovery codes left. For a new phone "
            "or new recovery codes, remove them and set them up again. That signs you out "
            f"everywhere and revokes your API token and apps. {_ANY_CODE}"
        )
        page = {"title": "One-time codes", "intro": intro, "button": "Remove them"}
        return form_page(request, remove, CodeForm(posted(request)), back=home, danger=True, **page)
    form, page = SetUpForm(posted(request)), _set_up_page(request, user)
    return form_page(request, set_up, form, back=home, template="signin/set_up.html", **page)


def _new_secret(request: HttpRequest) -> str:
    """The same until it is confirmed, so that a mistyped code needs no second scan."""
    stored = request.session.setdefault(_NEW_SECRET, secret_encrypt(pyotp.random_base32()))
    return cast(str, secret_decrypt(stored))


def _set_up_page(request: HttpRequest, user: User) -> dict[str, str]:
    import segno

    secret = _new_secret(request)
    link = pyotp.TOTP(secret).provisioning_uri(user.username, issuer_name="Kavach")
    return {
        "title": "Set up one-time codes",
        "intro": "Scan this with an authenticator app, then enter the code that it shows.",
        "button": "Turn them on",
        "picture": segno.make(link).svg_data_uri(scale=4, light="white"),
        "key": " ".join(re.findall("....", secret)),
    }


def _add(request: HttpRequest, actor: Actor, code: str) -> list[str]:
    codes = second_factor_add(actor=actor, secret=_new_secret(request), code=code)
    del request.session[_NEW_SECRET]
    return codes


def _show_recovery_codes(request: HttpRequest, codes: list[str], *, then: str) -> HttpResponseBase:
    secret = "\n".join(codes)
    return show(request, "signin/recovery.html", title="Recovery codes", secret=secret, back=then)
