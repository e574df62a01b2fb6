import json
from typing import Any, cast

from django import forms
from django.forms import model_to_dict
from django.http import QueryDict

from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.fields import (
    ParsedField,
    RealmChoice,
    pairs_field,
    read_amount,
    textarea,
)
from kernel.money import parse_currency, plain_amount
from kernel.services.catalog import ProductValues, marks_revision, product_revision
from marketplace.models import Product, Seller

_PRICES = ("price", "floor_price")


class ProductForm(forms.Form):
    seller = RealmChoice(Seller.objects.all())
    title = forms.CharField()
    currency = ParsedField(parse_currency, max_length=3, help_text="Such as USD, EUR or INR.")
    price = forms.CharField(max_length=40)
    floor_price = forms.CharField(
        max_length=40,
        required=False,
        help_text="How low a hosted seller may go when an agent haggles. Agents never see it.",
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
