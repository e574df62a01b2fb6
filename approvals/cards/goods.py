"""The lines of an order, from the very terms whose digest an answer names."""

from dataclasses import dataclass

from approvals.cards.precedents import LastPaid
from kernel.rules.current import ApprovalTerms, Snapshot


@dataclass(frozen=True)
class Item:
    product: Snapshot
    quantity: int
    unit_price: int
    last_paid: LastPaid | None = None

    @property
    def amount(self) -> int:
        return self.quantity * self.unit_price

    @property
    def markup_pct(self) -> int:
        """Above list, or below it where negative."""
        return round((self.unit_price - self.product.list_price) * 100 / self.product.list_price)

    @property
    def checked(self) -> list[tuple[str, str]]:
        return self._traits(checked=True)

    @property
    def claimed(self) -> list[tuple[str, str]]:
        return self._traits(checked=False)

    def _traits(self, *, checked: bool) -> list[tuple[str, str]]:
        product = self.product
        traits = [("category", product.category, product.category_checked)] + [
            (name, value, name in product.checked_attributes)
            for name, value in product.attributes.items()
        ]
        return [(name, value) for name, value, mark in traits if value and mark == checked]


def items_of(shown: ApprovalTerms, last_paid: dict[str, LastPaid] | None = None) -> list[Item]:
    products = {product.id: product for product in shown.products}
    known = last_paid or {}
    return [
        Item(products[line.product_id], line.quantity, line.unit_price, known.get(line.product_id))
        for line in shown.cart.lines
    ]
