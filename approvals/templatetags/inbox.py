from datetime import datetime
from typing import Any, cast

from django import template
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from approvals.cards.goods import items_of
from approvals.changes import changes_open_to
from approvals.wording import plain, utc
from kernel.access import READERS, Role, groups_of
from kernel.models import Order
from kernel.money import format_amount, major_units

register = template.Library()

register.filter("money", format_amount)
register.filter(plain)
register.filter(utc)


@register.filter
def figure(amount: int, currency: str) -> str:
    """An amount whose currency is already in sight."""
    return f"{major_units(amount, currency):,f}"


@register.filter
def goods(order: Order) -> str:
    """The first line of an order that people were asked about, and how many more it has."""
    if (shown := order.shown) is None:
        return ""
    first, *more = items_of(shown)
    rest = f" and {len(more)} more" if more else ""
    return f"{first.quantity:,} \N{MULTIPLICATION SIGN} {plain(first.product.title)}{rest}"


@register.simple_tag
def inbox_links(request: HttpRequest) -> dict[str, object]:
    """Which of the bar's links this person can follow."""
    groups = groups_of(request.user)
    is_owner = Role.OWNER in groups
    return {
        "orders": Role.APPROVER in groups,
        "changes": is_owner,
        "changes_waiting": is_owner and changes_open_to(cast(User, request.user)).count(),
        "console": not groups.isdisjoint(READERS),
    }


@register.filter
def at(mapping: dict[str, Any], key: str) -> Any:
    return mapping.get(key, "")


@register.simple_tag
def when(moment: datetime, style: str) -> SafeString:
    """In UTC, until the page's script restates it in the reader's own time zone."""
    stamp = moment.isoformat(timespec="milliseconds")
    return format_html('<time datetime="{}" data-style="{}">{}</time>', stamp, style, utc(moment))
