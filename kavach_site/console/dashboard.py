"""The console's first page: the figures or, until there is a live order, the first steps."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from babel.dates import format_timedelta
from django.http import HttpRequest, HttpResponse

from kavach_site.console.budgets import budgets_now
from kavach_site.console.common.display import list_url, record_url
from kavach_site.console.common.pages import show
from kavach_site.console.common.roles import holds
from kavach_site.console.figures import Figures
from kernel.access import Role
from kernel.calendar import month_back
from kernel.models import Agent, Mandate, Order, State, Wallet
from kernel.money import major_units
from kernel.orders.payable import everything_frozen
from kernel.orders.status import STATE_BADGES
from kernel.services.mandates import mandates_in_force
from marketplace.models import Product

PERIODS = {
    "month": "This month",
    "last-month": "Last month",
    "7": "7 days",
    "30": "30 days",
    "90": "90 days",
}
_MONTHS_BACK = {"month": 0, "last-month": 1}
# A rule's title says what holds when it passes. These say what was wrong.
REFUSED_FOR = {
    "GR-4": "A signature, or the chain of them, was wrong",
    "GR-5": "Something was expired, revoked or frozen",
    "GR-6": "The sums were wrong or over a limit",
    "GR-7": "The seller or the goods were not allowed",
    "GR-8": "A product was not found by the errand's search",
    "GR-9": "The cart was not the seller's best signed quote",
    "GR-10": "The wallet did not cover the total",
    "GR-11": "The agent went over a limit on its pace",
}
_WAIT_LABELS = (
    "Under a minute",
    "1 to 10 minutes",
    "10 to 60 minutes",
    "1 to 8 hours",
    "8 to 24 hours",
    "Over a day",
)


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    tone: str
    url: str = ""
    hint: str = ""


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    done: bool
    url: str


def dashboard(request: HttpRequest) -> HttpResponse:
    realm = "sandbox" if request.GET.get("realm") == "sandbox" else "live"
    days = request.GET["days"] if request.GET.get("days") in PERIODS else "month"
    context: dict[str, Any] = {
        "title": "Dashboard",
        "realm": realm,
        "sandbox": realm == "sandbox",
        "may_freeze": holds(request, Role.OPERATOR) and not everything_frozen(),
    }
    if realm == "live" and not Order.objects.filter(sandbox=False).exists():
        context |= {"steps": _first_steps(), "is_owner": holds(request, Role.OWNER)}
        return show(request, "console/first_steps.html", **context)
    span = month_back(_MONTHS_BACK[days]) if days in _MONTHS_BACK else int(days)
    figures = Figures(sandbox=realm == "sandbox", days=span)
    context |= {"span": figures.span, "budgets": budgets_now(sandbox=figures.sandbox)}
    context |= {"days": days, "periods": PERIODS, **_plots(figures, realm)}
    return show(request, "console/dashboard.html", **context)


def _plots(figures: Figures, realm: str) -> dict[str, Any]:
    def orders(**filters: str) -> str:
        return list_url(
            Order, realm=realm, **{"from": figures.span.first, "to": figures.span.last}, **filters
        )

    wait, bands = figures.median_wait, figures.wait_bands
    waiting = Order.objects.filter(state=State.AWAITING_APPROVAL, sandbox=figures.sandbox)
    return {
        "spent": {currency: sum(days) for currency, days in figures.spend.items()},
        "charts": {currency: _chart(figures, currency) for currency in figures.spend},
        "protected": figures.protected,
        "waiting": waiting.count(),
        "waiting_url": list_url(Order, realm=realm, state=State.AWAITING_APPROVAL),
        "median_wait": None
        if wait is None
        else format_timedelta(int(wait), threshold=2, locale="en"),
        "outcomes": _scaled(
            Bar(
                STATE_BADGES[state].label,
                count,
                STATE_BADGES[state].tone,
                orders(state=state),
            )
            for state, count in figures.outcomes.most_common()
        ),
        "refusals": _scaled(
            Bar(
                rule,
                count,
                "bad",
                orders(state=State.REFUSED, rule=rule),
                REFUSED_FOR.get(rule, ""),
            )
            for rule, count in figures.refusals.most_common()
        ),
        "waits": _scaled(Bar(label, bands[at], "info") for at, label in enumerate(_WAIT_LABELS)),
    }


def _scaled(bars: Iterable[Bar]) -> list[tuple[Bar, int]]:
    """Each bar with its length, in percent of the longest. Nothing if all are empty."""
    listed = list(bars)
    most = max((bar.count for bar in listed), default=0)
    return [(bar, 100 * bar.count // most) for bar in listed] if most else []


def _chart(figures: Figures, currency: str) -> str:
    amounts = [float(major_units(amount, currency)) for amount in figures.spend[currency]]
    series = {
        "label": currency,
        "data": amounts,
        "backgroundColor": "var(--color-primary-500)",
        "displayYAxis": True,
        "maxBarThickness": 28,
        "borderRadius": 3,
        "maxTicksXLimit": 10,
    }
    return json.dumps(
        {"labels": [f"{day.day} {day:%b}" for day in figures.dates], "datasets": [series]}
    )


def _first_steps() -> list[Step]:
    wallets = Wallet.objects.filter(sandbox=False)
    wallet = wallets.order_by("-balance").first()
    return [
        Step(
            "Import a catalog",
            "A supplier's price list, as CSV or xlsx. Agents search it and order from it.",
            Product.objects.filter(seller__sandbox=False, seller__domain="").exists(),
            list_url(Product, "upload"),
        ),
        Step(
            "Add funds" if wallet else "Add a wallet",
            "A wallet holds the funds, and sets the amount above which a person is asked.",
            wallet is not None and wallet.balance > 0,
            record_url(Wallet, wallet.id, "fund") if wallet else list_url(Wallet, "add"),
        ),
        Step(
            "Add an agent",
            "It gets an API key, which alone lets it spend nothing.",
            Agent.objects.filter(sandbox=False).exists(),
            list_url(Agent, "add"),
        ),
        Step(
            "Grant a mandate",
            "Your signed leave for that agent to spend from that wallet, within limits.",
            mandates_in_force().filter(wallet__in=wallets).exists(),
            list_url(Mandate, "add"),
        ),
        Step(
            "Make a first purchase",
            "Give the key to your agent, or try the calls yourself in the API reference.",
            False,
            "/v1/docs",
        ),
    ]
