"""Finding orders."""

from contextlib import suppress

from django.db.models import Q

from kavach_site.console.common.fields import read_amount
from kavach_site.console.common.filters import choice_filter, date_filters, text_filter
from kernel.errors import InvalidError
from kernel.models import Answer, Order, RailPayment, Refund, State, Wallet
from kernel.orders.status import STATE_BADGES
from kernel.rules.names import DECIDING_RULES


def order_matches(term: str) -> Q:
    """Whatever the term names exactly, or the start of an order's id."""
    if Order.objects.filter(pk=term).exists():  # the usual search, which needs no scan
        return Q(pk=term)
    exact = ("idempotency_key", "rail_reference", "agent_id", "seller_id", "wallet_id")
    found = Q(*((name, term) for name in exact), id__startswith=term, _connector=Q.OR)
    found |= Q(pk__in=RailPayment.objects.filter(pk=term).values("order"))
    found |= Q(pk__in=Refund.objects.filter(rail_reference=term).values("order"))
    found |= _answered_by(term) | _by_rule(term.upper()) | Q(state=term.upper().replace(" ", "_"))
    found |= Q(state__in=[s for s, b in STATE_BADGES.items() if b.label.lower() == term.lower()])
    with suppress(InvalidError):
        found |= _total("exact", term)
    return found


def _answered_by(name: str) -> Q:
    return Q(pk__in=Answer.objects.filter(by=name).values("order"))


def _by_rule(rule: str) -> Q:
    return Q(rules__contains=f"|{rule}|")


def _total(lookup: str, text: str) -> Q:
    """`150` is a different number of minor units in each currency."""
    amount, _, only = text.upper().partition(" ")
    matches = Q()
    for currency in Wallet.objects.order_by().values_list("currency", flat=True).distinct():
        if only in ("", currency):
            with suppress(InvalidError):
                total = read_amount(amount, currency, minimum=0)
                matches |= Q((f"total__{lookup}", total), currency=currency)
    if not matches:
        raise InvalidError("invalid_amount", f"{text!r} is not an amount in any wallet's currency.")
    return matches


ORDER_FILTERS = [
    choice_filter(
        "state", "state", [(s, STATE_BADGES[s].label) for s in State.values[2:]], "state"
    ),
    choice_filter("rule", "rule", ((rule, rule) for rule in DECIDING_RULES), _by_rule),
    *date_filters("created_at"),
    text_filter("least total", "min", lambda text: _total("gte", text)),
    text_filter("greatest total", "max", lambda text: _total("lte", text)),
    text_filter("approver", "approver", _answered_by),
    *(
        text_filter(name, name, f"{name}_id")
        for name in ("agent", "seller", "wallet", "mandate", "errand")
    ),
]
