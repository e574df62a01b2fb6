"""A seller's terms, on its form and on its page."""

from collections.abc import Iterable
from typing import Any

from django import forms

from kavach_site.console.common.display import column
from kernel.terms import SellerTerms, plain_number

_PAY = {"on-order": "When the order is placed", "on-receipt": "When the goods are received"}


def _number(label: str, help_text: str) -> forms.CharField:
    """Text, so that the kernel reads it and words its faults as for the command."""
    widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off"})
    return forms.CharField(
        label=label, required=False, max_length=40, widget=widget, help_text=help_text
    )


class TermsForm(forms.Form):
    legal_name = forms.CharField(required=False, help_text="On purchase orders and at its bank.")
    email = forms.CharField(required=False, help_text="Where its purchase orders go.")
    order_messages = forms.BooleanField(
        label="Send purchase orders to its own service instead", required=False
    )
    tax_rate = _number("Tax rate (%)", "On goods that state no rate of their own.")
    prices_include_tax = forms.BooleanField(label="Its prices include tax", required=False)
    shipping = _number("Shipping", "For an order, with any tax on it, in its prices' currency.")
    free_shipping_above = _number(
        "Free shipping above", "Goods worth more than this ship free. Empty: none do."
    )
    pay = forms.ChoiceField(label="It is owed its money", choices=_PAY, required=False)
    net_days = forms.IntegerField(required=False, help_text="Pay it this many days after that.")


def with_terms(data: dict[str, Any], given: Iterable[str]) -> dict[str, Any]:
    """A form's data as a service's arguments. A term that was left empty takes its default."""
    fields = SellerTerms.model_fields
    terms = {name: data[name] or fields[name].default for name in given if name in fields}
    return {**{name: data[name] for name in data if name not in fields}, "terms": terms}


def _tax(terms: SellerTerms) -> str:
    how = "included in its prices" if terms.prices_include_tax else "added to its prices"
    return f"{plain_number(terms.tax_rate)}%, {how}, unless a product has its own rate"


def _shipping(terms: SellerTerms) -> str:
    if not terms.shipping:
        return "None"
    free = terms.free_shipping_above
    return f"{terms.shipping:,f} an order" + ("" if free is None else f", free above {free:,f}")


def _payment(terms: SellerTerms) -> str:
    return _PAY[terms.pay] + (f", net {terms.net_days} days" if terms.net_days else "")


COLUMNS = [
    column("Legal name", lambda seller: seller.account.terms.legal_name or "-"),
    column("Email", lambda seller: seller.account.terms.email or "-"),
    column("Takes order messages", lambda seller: seller.account.terms.order_messages),
    column("Tax", lambda seller: _tax(seller.account.terms)),
    column("Shipping", lambda seller: _shipping(seller.account.terms)),
    column("Owed its money", lambda seller: _payment(seller.account.terms)),
]
