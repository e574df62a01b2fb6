from django.conf import settings
from django.contrib.auth.decorators import user_passes_test
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.lab.floor.rooms import floor_read, floor_wallet
from agents.lab.sandbox.options import DEFAULT_GOAL, SandboxOptions
from agents.lab.sellers.cast import SELLERS, STALLS
from kavach_site.pages.razorpay_checkout import allow_checkout
from kernel.access import holds_a_role
from kernel.errors import KavachError
from kernel.money import format_amount, plain_amount
from kernel.text import MAX_TEXT

LARGE_BRIEF = "Buy a programmable espresso machine"
BRIEFS = (
    DEFAULT_GOAL,
    "Get a cordless kettle for the office kitchen",
    "Two dimmable lamps",
    "A waterproof backpack",
    LARGE_BRIEF,
)


def _page(request: HttpRequest) -> HttpResponseBase:
    wallet, defaults = floor_wallet(mode="attack"), SandboxOptions()
    currency, threshold = wallet.currency, wallet.current_policy().review.threshold
    attack, market = floor_read(mode="attack"), floor_read(mode="market")
    context = {
        "casts": [cast.model_dump(mode="json") for cast in (market, attack)],
        "model_is_on": attack.advisor.enabled,
        "sellers": SELLERS.values(),
        "stalls": STALLS.values(),
        "first_seller": defaults.seller,
        "currency": currency,
        "market_currency": market.wallet.currency,
        "goal": defaults.goal,
        "longest_goal": MAX_TEXT,
        "briefs": BRIEFS,
        "budget": plain_amount(defaults.budget, currency),
        "guardrails": settings.GUARDRAILS,
        "threshold": format_amount(threshold, currency),
        "large": {"goal": LARGE_BRIEF, "budget": plain_amount(2 * threshold, currency)},
    }
    return render(request, "floor/pay.html", context)


@require_safe
@never_cache
@user_passes_test(holds_a_role)
def pay(request: HttpRequest) -> HttpResponseBase:
    """The page may reach Razorpay only where the sandbox pays through it."""
    on_razorpay = settings.KAVACH_PAYMENT_RAIL == "razorpay"
    try:
        return allow_checkout(_page)(request) if on_razorpay else _page(request)
    except KavachError as error:
        return HttpResponse(error.message, "text/plain; charset=utf-8", status=error.status)
