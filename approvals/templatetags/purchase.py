"""The words and figures of a purchase order, for its mail and its page."""

from datetime import UTC, datetime

from django import template

from kernel.formats.claims import PurchaseLine, PurchaseOrderClaims
from kernel.money import format_amount

register = template.Library()


@register.filter
def priced(amount: int, purchase: PurchaseOrderClaims) -> str:
    return format_amount(amount, purchase.currency)


@register.filter
def net(line: PurchaseLine) -> int:
    return line.quantity * line.unit_price


@register.filter
def issued(purchase: PurchaseOrderClaims) -> datetime:
    return datetime.fromtimestamp(purchase.iat, UTC)


@register.filter
def payment_terms(purchase: PurchaseOrderClaims) -> str:
    event = "receipt of the goods" if purchase.pay == "on-receipt" else "order"
    days = purchase.net_days
    when = f"{days} day{'s' * (days != 1)} after" if days else "on"
    return f"Payment is due {when} {event}."
