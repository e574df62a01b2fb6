import json
import re
from typing import Any, cast

from django import forms
from django.forms import model_to_dict
from django.http import QueryDict

from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.fields import (
    ParsedField,
    RealmChoice,
    lines_field,
    pairs_field,
    read_amount,
    textarea,
)
from kernel.errors import InvalidError
from kernel.money import parse_currency, plain_amount
from kernel.services.catalog import ProductValues, marks_revision, product_revision
from kernel.terms import plain_number
from marketplace.models import Product, Seller
from marketplace.quantities import Break

_PRICES = ("price", "floor_price")
_WHEN_EMPTY = {"min_quantity": 1, "order_multiple": 1, "discount": 0}
_TAX_IN_PRICE = {"": "As the seller's terms say", "True": "Includes tax", "False": "Excludes tax"}


def _read_breaks(lines: list[str], currency: str) -> list[Break]:
    breaks = []
    for line in lines:
        if not (match := re.fullmatch(r"([0-9]{1,9})\+? *= *(\S{1,40})", line)):
            message = f"Write {line[:40]!r} as a quantity and a price, such as 50=5.20."
            raise InvalidError("invalid_breaks", message, "breaks")
        price = read_amount(match[2], currency, param="breaks")
        breaks.append(Break(min_quantity=int(match[1]), price=price))
    return sorted(breaks, key=lambda each: each["min_quantity"])


class ProductForm(forms.Form):
    seller = RealmChoice(Seller.objects.filter(domain=""))
    title = forms.CharField()
    currency = ParsedField(parse_currency, max_length=3, help_text="Such as USD, EUR or INR.")
    price = forms.CharField(max_length=40)
    floor_price = forms.CharField(
        max_length=40,
        required=False,
        help_text="How low a hosted seller may go when an agent haggles. Agents never see it.",
    )
    unit = forms.CharField(required=False, help_text="What the price is for, such as 100 pcs.")
    min_quantity = forms.IntegerField(label="Minimum order", min_value=1, required=False)
    order_multiple = forms.IntegerField(label="Sold in multiples of", min_value=1, required=False)
    breaks = lines_field(
        "Quantity breaks", help_text="One a line: 50=5.20 makes each unit 5.20 from 50 on."
    )
    discount = forms.DecimalField(
        label="Discount already in these prices (%)",
        required=False,
        help_text="It is shown to buyers, and is not taken off again.",
    )
    tax_rate = forms.DecimalField(
        label="Tax rate (%)", required=False, help_text="Empty: the seller's rate."
    )
    price_includes_tax = forms.TypedChoiceField(
        label="The price",
        choices=_TAX_IN_PRICE,
        coerce=lambda choice: str(choice) == "True",
        empty_value=None,
        required=False,
    )
    stock = forms.IntegerField(min_value=0, required=False, help_text="Empty: not tracked.")
    sku = forms.CharField(label="SKU", required=False)
    category = forms.CharField(required=False)
    attributes = pairs_field(
        "Attributes",
        help_text="One a line, such as material=oak. A changed value loses its checked mark.",
    )
    description = forms.CharField(required=False, widget=textarea(4))
    listed = forms.BooleanField(
        label="Listed: agents can find and buy it", required=False, initial=True
    )

    def values(self, currency: str) -> ProductValues:
        values = {name: self.cleaned_data[name] for name in self._given()}
        for name in values.keys() & _PRICES:
            values[name] = read_amount(values[name], currency, param=name) if values[name] else None
        for name in values.keys() & _WHEN_EMPTY.keys():
            values[name] = values[name] or _WHEN_EMPTY[name]
        if "breaks" in values:
            values["breaks"] = _read_breaks(values["breaks"] or [], currency)
        if "attributes" in values:
            values["attributes"] = values["attributes"] or {}
        return cast(ProductValues, values)

    def _given(self) -> list[str]:
        return [name for name in self.fields if name != "seller"]


class ProductChangeForm(EditForm, ProductForm):
    """Gives only what the person changed, so a sale made meanwhile does not come back as stock."""

    def __init__(self, data: QueryDict | None, product: Product) -> None:
        super().__init__(data, revision=product_revision(product), initial=model_to_dict(product))
        del self.fields["seller"], self.fields["currency"]
        for name in _PRICES:
            self[name].label = f"{self[name].label} ({product.currency})"
            self.initial[name] = self.initial[name] and plain_amount(
                self.initial[name], product.currency
            )
        pairs = (f"{name}={value}" for name, value in product.attributes.items())
        self.initial["attributes"] = "\n".join(pairs)
        self.initial["breaks"] = "\n".join(
            f"{each['min_quantity']}={plain_amount(each['price'], product.currency)}"
            for each in product.breaks
        )
        for name in ("discount", "tax_rate"):
            if self.initial[name] is not None:
                self.initial[name] = plain_number(self.initial[name])

    def _given(self) -> list[str]:
        return [name for name in self.changed_data if name != "revision"]


class MarksForm(EditForm):
    """Each choice carries the value shown, so nobody vouches for one that changed meanwhile."""

    marks = forms.TypedMultipleChoiceField(
        label="I have checked",
        coerce=json.loads,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"invalid_choice": "The product has changed; look at its values again."},
    )

    def __init__(self, data: QueryDict | None, product: Product) -> None:
        claims = product_claims(product)
        checked = [json.dumps([name, value]) for name, value, is_checked in claims if is_checked]
        super().__init__(data, revision=marks_revision(product), initial={"marks": checked})
        cast(forms.ChoiceField, self.fields["marks"]).choices = [
            (json.dumps([name, value]), f"{name or 'Category'}: {value}")
            for name, value, _ in claims
        ]

    def vouched(self) -> dict[str, Any]:
        attributes = dict(self.cleaned_data["marks"])
        category, revision = attributes.pop("", None), self.cleaned_data["revision"]
        return {"category": category, "attributes": attributes, "revision": revision}


def product_claims(product: Product) -> list[tuple[str, str, bool]]:
    """Each name, its value and whether staff checked it. The category has the empty name."""
    category = [("", product.category, product.category_checked)] if product.category else []
    return category + [
        (name, value, name in product.checked_attributes)
        for name, value in product.attributes.items()
    ]


class ReviewForm(forms.Form):
    rating = forms.IntegerField(min_value=1, max_value=5, help_text="From 1 to 5.")
    text = forms.CharField(widget=textarea(4))
    verified = forms.BooleanField(label="Written by someone who bought it", required=False)


class ReviewChangeForm(EditForm, ReviewForm):
    pass
