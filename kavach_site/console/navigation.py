"""The sidebar. It shows each person only what they may open."""

from collections.abc import Mapping
from typing import Any, cast

from django.contrib.admin import ModelAdmin
from django.contrib.auth.models import User
from django.db.models import Model
from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import capfirst

from approvals.changes import changes_open_to
from approvals.selectors import waiting_count
from kavach_site.console.common.display import list_url
from kavach_site.console.common.roles import holds
from kavach_site.console.concerns import concerns_count
from kernel.access import READERS, Role
from kernel.models import Order
from kernel.orders.at_shop import orders_to_pay

INBOX = "/inbox/"

_OPERATIONS = "Operations"
# Each list's icon, by section. A list that is not named here goes under Operations.
_SECTIONS = {
    "Purchases": {
        "kernel.Order": "shopping_bag",
        "kernel.Errand": "route",
        "agents.Run": "sprint",
    },
    "Finance": {
        "kernel.Payout": "payments",
        "kernel.PayoutBatch": "account_balance",
        "kernel.LedgerEntry": "menu_book",
        "kernel.Hold": "lock_clock",
    },
    "Authority": {
        "kernel.Wallet": "account_balance_wallet",
        "kernel.Agent": "smart_toy",
        "kernel.Mandate": "contract",
        "kernel.Address": "location_on",
        "auth.User": "group",
    },
    "Catalog": {
        "marketplace.Seller": "storefront",
        "marketplace.Product": "inventory_2",
        "marketplace.Review": "reviews",
    },
    _OPERATIONS: {
        "kernel.Event": "history",
        "agents.Evaluation": "fact_check",
        "approvals.Webhook": "webhook",
        "approvals.Delivery": "outgoing_mail",
        "django_celery_beat.PeriodicTask": "schedule",
    },
}

Item = dict[str, Any]


def sidebar(request: HttpRequest, admins: Mapping[type[Model], ModelAdmin[Any]]) -> list[Item]:
    def item(title: str, icon: str, link: str, **more: object) -> Item:
        here = request.path == link or (
            link != reverse("admin:index") and request.path.startswith(link)
        )
        return {
            "title": title,
            "icon": icon,
            "link": link,
            "active": here,
            "has_permission": True,
            **more,
        }

    if not holds(request, *Role):
        return [{"title": "", "items": [item("Chat apps", "chat", reverse("admin:apps"))]}]
    models = {
        model._meta.label: model
        for model, admin in admins.items()
        if admin.has_view_permission(request)
    }

    def list_item(label: str, icon: str) -> Item:
        model = models.pop(label)
        return item(str(capfirst(model._meta.verbose_name_plural)), icon, list_url(model))

    sections: dict[str, list[Item]] = {"": []}
    if holds(request, *READERS):
        sections[""] += [
            item("Dashboard", "monitoring", reverse("admin:index")),
            item("Needs attention", "warning", reverse("admin:attention"), badge=concerns_count()),
            item(
                "To pay",
                "shopping_cart_checkout",
                list_url(Order, "to_pay"),
                badge=orders_to_pay().count(),
                badge_variant="warning",
            ),
        ]
    if holds(request, Role.APPROVER):
        sections[""].append(
            item("Inbox", "inbox", INBOX, badge=waiting_count(request), badge_variant="warning")
        )
    if holds(request, Role.OWNER):
        waiting = changes_open_to(cast(User, request.user)).count()
        changes = reverse("inbox:changes")
        sections[""].append(
            item("Changes", "rule", changes, badge=waiting, badge_variant="warning")
        )
    for title, icons in _SECTIONS.items():
        sections[title] = [
            list_item(label, icon) for label, icon in icons.items() if label in models
        ]
    if holds(request, *READERS):
        sections["Finance"].append(item("Export", "download", reverse("admin:export")))
    if holds(request, Role.OWNER):
        sections["Authority"].append(
            item("Controls", "admin_panel_settings", reverse("admin:controls"))
        )
    sections[_OPERATIONS] += [list_item(label, "list") for label in list(models)]
    sections["Try it"] = [
        item("Checkout floor", "science", "/demo/pay"),
        item("API reference", "api", "/v1/docs"),
    ]
    return [{"title": title, "items": items} for title, items in sections.items()]


def account_links(request: HttpRequest) -> list[Item]:
    links = []
    if cast(User, request.user).has_usable_password():
        links.append({"title": "Change password", "link": reverse("admin:password_change")})
        links.append({"title": "One-time codes", "link": reverse("admin:codes")})
    if holds(request, *Role):
        links.append({"title": "Your API token", "link": reverse("admin:token")})
    links.append({"title": "Chat apps", "link": reverse("admin:apps")})
    return links
