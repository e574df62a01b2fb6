"""A form with a number for each of an order's products: a shipment, a receipt or a return."""

from typing import Any

from django import forms
from django.http import QueryDict

from kernel.goods import Units
from kernel.models import Order
from kernel.orders.products import order_products

_PREFIX = "line."


class QuantitiesForm(forms.Form):
    """Cleans to `lines`, or to None if none was sent. `done` is how many are already counted."""

    # Whether each field starts at all that is left, or empty.
    prefilled = False

    def __init__(self, data: QueryDict | None, order: Order, *, done: Units, **options: Any):
        super().__init__(data, **options)
        ordered, quantities = order.cart.quantities(), {}
        for product in order_products(order):
            if left := ordered[product.id] - done.get(product.id, 0):
                hints = product.sku, product.unit, f"{left:,} of {ordered[product.id]:,} left"
                quantities[_PREFIX + product.id] = forms.IntegerField(
                    label=product.title,
                    help_text=" · ".join(filter(None, hints)),
                    initial=left if self.prefilled else None,
                    required=False,
                    widget=forms.NumberInput({"min": 0, "max": left, "inputmode": "numeric"}),
                )
        self.quantities = list(quantities)
        self.fields = quantities | self.fields
        # The service says what is wrong with a line that is unknown, or has nothing left.
        for name in self.data.keys() - self.fields.keys():
            if name.startswith(_PREFIX):
                self.fields[name] = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        typed = {name: data.pop(name) for name in list(data) if name.startswith(_PREFIX)}
        lines = {name.removeprefix(_PREFIX): units for name, units in typed.items() if units}
        return data | {"lines": lines if typed.keys() & self.data.keys() else None}
