"""Finding orders."""

import re
from contextlib import suppress

from django.db.models import Exists, OuterRef, Q, Value
from django.db.models.functions import Concat
from django.db.models.lookups import Contains

from kavach_site.console.common.fields import read_amount
from kavach_site.console.common.filters import choice_filter, date_filters, text_filter
from kernel.errors import InvalidError
from kernel.models import (
    Answer,
    Candidate,
    Errand,
    Fulfilment,
    Mandate,
    Order,
    OrderLine,
    RailPayment,
    Refund,
    State,
    Wallet,
)
from kernel.orders.status import STATE_BADGES
from kernel.rules.names import DECIDING_RULES
from marketplace.models import Product, Seller
from marketplace.readers.currencies import currencies_of

_NAMES = (
    "idempotency_key",
    "rail_reference",
    "purchase_order",
    "agent__id",
    "seller__id",
    "wallet__id",
    "errand__id",
    "errand__reference",
    "mandate__cost_centre",
    "mandate__account",
    "ship_to__id",
)
_MAX_WORDS = 20
# A number, with a currency's sign or code on either side.
_AMOUNT = re.compile(r"([^\d\s]*)\s*(\d[\d,.]*)\s*([^\d\s]*)")


def order_matches(term: str) -> Q:
    """Whatever the term names, in any case, and the goods, purposes and refunds with its words."""
    if Order.objects.filter(pk=term).exists():  # the usual search, which needs no scan
        return Q(pk=term)
    found = Q(*((f"{name}__iexact", term) for name in _NAMES), _connector=Q.OR)
    found |= Q(id__startswith=term.lower()) | Q(mandate__id__istartswith=term)
    found |= Q(seller__in=Seller.objects.filter(_has_words("name", term)))
    found |= Q(
        errand__in=Errand.objects.filter(_has_words("goal", term) | _has_words("requester", term))
    )
    found |= Q(mandate__in=Mandate.objects.filter(_has_words("name", term)))
    found |= Q(pk__in=RailPayment.objects.filter(pk=term).values("order"))
    found |= Q(pk__in=Answer.objects.filter(by__iexact=term).values("order"))
    found |= _by_rule(term.upper()) | Q(state=term.upper().replace(" ", "_"))
    found |= _by_goods(term) | _by_refund(term)
    with suppress(InvalidError):
        found |= _total("exact", term)
    return found


def _has_words(field: str, term: str) -> Q:
    return Q(*((f"{field}__icontains", word) for word in term.split()[:_MAX_WORDS]))


def _by_goods(term: str) -> Q:
    products = Product.objects.filter(_has_words("title", term) | Q(sku__iexact=term) | Q(pk=term))
    # An order that was refused at once has no lines, so its cart is read instead.
    in_cart = Contains(OuterRef("cart_json"), Concat(Value('"'), "product_id", Value('"')))
    candidates = Candidate.objects.filter(in_cart, errand=OuterRef("errand"), product__in=products)
    lines = OrderLine.objects.filter(product__in=products)
    return Q(pk__in=lines.values("order")) | Q(Exists(candidates), state=State.REFUSED)


def _by_refund(term: str) -> Q:
    refunds = Refund.objects.all()
    if term.lower() not in ("refund", "refunds", "refunded"):
        refunds = refunds.filter(Q(pk=term) | Q(rail_reference=term) | _has_words("reason", term))
    return Q(pk__in=refunds.values("order"))


def _answered_by(name: str) -> Q:
    return Q(pk__in=Answer.objects.filter(by=name).values("order"))


def _by_rule(rule: str) -> Q:
    return Q(rules__contains=f"|{rule}|")


def _total(lookup: str, text: str) -> Q:
    """`150` is a different number of minor units in each currency."""
    written = _AMOUNT.fullmatch(text.lower())
    before, amount, after = written.groups() if written else ("", text, "")
    matches = Q()
    for currency in Wallet.objects.order_by().values_list("currency", flat=True).distinct():
        if all(currency in currencies_of(mark) for mark in (before, after) if mark):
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
    choice_filter("fulfilment", "fulfilment", Fulfilment.State.choices, "fulfilment__state"),
    choice_filter("rule", "rule", ((rule, rule) for rule in DECIDING_RULES), _by_rule),
    *date_filters("created_at"),
    text_filter("least total", "min", lambda text: _total("gte", text)),
    text_filter("greatest total", "max", lambda text: _total("lte", text)),
    text_filter("cost centre", "cost_centre", "mandate__cost_centre__iexact"),
    text_filter("address", "address", "ship_to_id"),
    text_filter("approver", "approver", _answered_by),
    *(
        text_filter(name, name, f"{name}_id")
        for name in ("agent", "seller", "wallet", "mandate", "errand")
    ),
]
