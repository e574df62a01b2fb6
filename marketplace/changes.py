"""How products change, worked out in memory. The kernel saves the result and logs it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from marketplace.models import Product
from marketplace.readers import Catalog, Item

EDITABLE = (
    *("sku", "title", "description", "category", "attributes"),
    *("price", "floor_price", "currency", "stock", "listed"),
    *("unit", "min_quantity", "order_multiple", "breaks"),
    *("discount", "tax_rate", "price_includes_tax"),
)
MARKS = ("category_checked", "checked_attributes")


class Checked(TypedDict):
    """The values of a product that staff vouch for."""

    category: str | None
    attributes: dict[str, str]


class MarkChange(NamedTuple):
    product_id: str
    before: Checked
    after: Checked


class Update(NamedTuple):
    product: Product
    fields: tuple[str, ...]


@dataclass
class ImportPlan:
    added: list[Product] = field(default_factory=list)
    updated: list[Update] = field(default_factory=list)
    unlisted: list[Update] = field(default_factory=list)
    marks: list[MarkChange] = field(default_factory=list)
    absent: int = 0  # products that stay listed though the file does not mention them


def checked_values(product: Product) -> Checked:
    return {
        "category": product.category if product.category_checked else None,
        "attributes": {
            name: value
            for name, value in product.attributes.items()
            if name in product.checked_attributes
        },
    }


def revise(product: Product, values: Mapping[str, Any]) -> None:
    """Set the values. A checked mark stays only on a value that stays the same."""
    checked = checked_values(product)
    for name, value in values.items():
        setattr(product, name, value)
    product.category_checked = product.category == checked["category"]
    product.checked_attributes = sorted(
        name
        for name, value in checked["attributes"].items()
        if product.attributes.get(name) == value
    )


def plan_import(
    catalog: Catalog,
    existing: Iterable[Product],
    *,
    seller_id: str,
    new_ids: Iterator[str],
    checked: bool,
    replace: bool,
    keep_stock: bool,
) -> ImportPlan:
    plan = ImportPlan()
    unmatched = {product.source_key: product for product in existing}
    stated = [name for name in EDITABLE if name != "listed" and name not in catalog.unstated]
    restated = [name for name in stated if not (keep_stock and name == "stock")]
    for item in catalog.items:
        known = unmatched.pop(item.key, None)
        product = known or Product(id=next(new_ids), seller_id=seller_id, source_key=item.key)
        state, marks = _state(product), checked_values(product)
        _take(product, item, restated if known else stated, checked=checked)
        # A file that says only what is taxable sets and lifts an exemption, and no other rate.
        if "taxable" not in catalog.unstated and 0 in (item.tax_rate, product.tax_rate):
            product.tax_rate = item.tax_rate
        if known is None:
            plan.added.append(product)
        elif changed := tuple(name for name in state if getattr(product, name) != state[name]):
            plan.updated.append(Update(product, changed))
        if checked_values(product) != marks:
            plan.marks.append(MarkChange(product.pk, marks, checked_values(product)))
    for product in unmatched.values():
        if product.listed and (replace or catalog.mentions(product.source_key)):
            product.listed = False
            plan.unlisted.append(Update(product, ("listed",)))
        elif product.listed:
            plan.absent += 1
    return plan


def _take(product: Product, item: Item, fields: list[str], *, checked: bool) -> None:
    if product.currency != item.currency:
        product.floor_price, product.breaks = None, []
    revise(product, {name: getattr(item, name) for name in fields})
    product.listed = True
    if product.stock is not None:
        product.stock = max(product.stock, product.reserved)
    if product.floor_price is not None:
        product.floor_price = min(product.floor_price, product.price)
    product.breaks = [
        each
        for each in product.breaks
        if each["min_quantity"] > product.min_quantity and each["price"] <= product.price
    ]
    if checked and "category" in fields:
        product.category_checked = bool(product.category)
    if checked and "attributes" in fields:
        product.checked_attributes = sorted(product.attributes)


def _state(product: Product) -> dict[str, object]:
    return {name: getattr(product, name) for name in (*EDITABLE, *MARKS)}
