"""The two pages of OpenID Connect. A signed cookie spans them, so a stranger stores nothing."""

from datetime import timedelta

from django.conf import settings
from django.contrib import auth, messages
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

from kavach_site.signin.password import NO_ROLE
from kernel.errors import ForbiddenError, KavachError
from kernel.services.identities import identity_sign_in
from kernel.services.people import may_sign_in

TIME_TO_ANSWER = timedelta(minutes=10)
# Only a sign-in tells Kavach that someone's groups have changed.
SESSION_LIFETIME = timedelta(hours=12)
_COOKIE = "kavach_sign_in"


@never_cache
def leave(request: HttpRequest) -> HttpResponse:
    if not settings.KAVACH_OIDC_ISSUER:
        raise Http404
    from kavach_site.signin import openid

    then = request.GET.get("next", "")
    if not url_has_allowed_host_and_scheme(then, allowed_hosts=None):
        then = settings.LOGIN_REDIRECT_URL
    try:
        url, attempt = openid.begin(_callback())
    except KavachError as error:
        return _refuse(request, error)
    response = HttpResponseRedirect(url)
    response.set_cookie(
        _COOKIE,
        signing.dumps({**attempt, "then": then}, salt=_COOKIE, compress=True),
        max_age=TIME_TO_ANSWER,
        path=reverse("signin:callback"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


@never_cache
def come_back(request: HttpRequest) -> HttpResponse:
    if not settings.KAVACH_OIDC_ISSUER:
        raise Http404
    from kavach_site.signin import openid

    try:
        attempt = _attempt(request)
        person = openid.finish(_callback(), request.GET.get("code", ""), attempt)
        user = identity_sign_in(**person)
        if not may_sign_in(user):
            raise ForbiddenError("role_required", NO_ROLE)
    except KavachError as error:
        response = _refuse(request, error)
    else:
        auth.login(request, user, "kavach_site.signin.backends.Provider")
        request.session.set_expiry(SESSION_LIFETIME)
        response = HttpResponseRedirect(attempt["then"])
    response.delete_cookie(_COOKIE, path=request.path)
    return response


def _attempt(request: HttpRequest) -> dict[str, str]:
    if "error" in request.GET:  # its words are not shown, since anyone can write such a link
        raise ForbiddenError("provider_refused", "The provider did not sign you in.")
    cookie = request.COOKIES.get(_COOKIE, "")
    try:
        attempt: dict[str, str] = signing.loads(cookie, salt=_COOKIE, max_age=TIME_TO_ANSWER)
    except signing.BadSignature:
        attempt = {}
    if not (attempt and constant_time_compare(attempt["state"], request.GET.get("state", ""))):
        message = "That sign-in took too long, or began at another address or browser. Try again."
        raise ForbiddenError("unknown_sign_in", message)
    return attempt


def _callback() -> str:
    return f"{settings.KAVACH_BASE_URL}{reverse('signin:callback')}"


def _refuse(request: HttpRequest, error: KavachError) -> HttpResponse:
    messages.error(request, error.message)
    return HttpResponseRedirect(settings.LOGIN_URL)
