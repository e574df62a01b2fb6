"""Small pieces of HTML that lists and pages share. All text passes through `format_html`."""

from collections.abc import Callable
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal

from django.contrib import admin
from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from kernel.models import Order
from kernel.money import format_amount
from kernel.orders.status import order_badge

Tone = Literal["good", "bad", "warn", "wait", "info", "plain", "sandbox"]
Column = Callable[[Any], str]


def badge(text: object, tone: Tone = "plain") -> SafeString:
    return format_html('<span class="k-badge k-{}">{}</span>', tone, text)


SANDBOX = badge("Sandbox", "sandbox")
NOTHING = SafeString("<span></span>")  # the admin would print a dash for an empty cell


def state_badge(order: Order) -> SafeString:
    return badge(*order_badge(order))


def money(amount: int, currency: str) -> SafeString:
    return format_html('<span class="k-number">{}</span>', format_amount(amount, currency))


def moment(at: datetime) -> SafeString:
    return format_html('<time datetime="{}">{}</time>', at.isoformat(), f"{at:%Y-%m-%d %H:%M:%S}")


def record_url(model: type[Model], pk: object, page: str = "change") -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=[pk])


def url_of(record: Model, page: str = "change") -> str:
    return record_url(type(record), record.pk, page)


def list_url(model: type[Model], page: str = "changelist", /, **filters: Any) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", query=filters)


def link(model: type[Model], pk: object, text: object = None) -> SafeString:
    return format_html('<a class="k-link" href="{}">{}</a>', record_url(model, pk), text or pk)


def column(label: str, render: Column) -> Column:
    """For `list_display` and `fields`."""
    render.__name__ = label.lower().replace(" ", "_")
    return admin.display(description=label)(render)


def money_column(label: str, field: str, currency: str = "currency", empty: str = "-") -> Column:
    read = attrgetter(field, currency)
    return column(label, lambda row: empty if read(row)[0] is None else money(*read(row)))


def time_column(label: str, field: str) -> Column:
    read = attrgetter(field)
    return column(f"{label} (UTC)", lambda row: moment(read(row)) if read(row) else "-")


def link_column(label: str, model: type[Model], field: str) -> Column:
    """`field` holds the id, so the link costs no query."""
    read = attrgetter(field)
    return column(label, lambda row: link(model, read(row)) if read(row) else "-")
