"""What a page needs in order to open Razorpay Checkout."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, cast

from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.http import HttpResponseBase

_P = ParamSpec("_P")

# Razorpay publishes no list of the hosts that Checkout loads from.
_SOURCES = [SELF, "https://*.razorpay.com"]
_POLICY = {
    "script-src": _SOURCES,
    "connect-src": _SOURCES,
    "frame-src": _SOURCES,
    "img-src": _SOURCES,
    "style-src": [*_SOURCES, UNSAFE_INLINE],
}


def allow_checkout(view: Callable[_P, HttpResponseBase]) -> Callable[_P, HttpResponseBase]:
    """Let this view's page load Checkout, and keep hold of the bank's pop-up window."""

    @wraps(view)
    def with_popups(*args: _P.args, **kwargs: _P.kwargs) -> HttpResponseBase:
        response = view(*args, **kwargs)
        response["Cross-Origin-Opener-Policy"] = "same-origin-allow-popups"
        return response

    # django-csp passes every argument on, but is annotated for views that take only the request.
    decorate: Callable[..., Any] = csp_update(_POLICY)
    return cast("Callable[_P, HttpResponseBase]", decorate(with_popups))
