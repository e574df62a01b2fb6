"""What part of an order's goods is worth. Refunds work it out here, and so does replay."""

from collections.abc import Mapping, Sequence
from typing import Self

from kernel.terms import Cart, Record

# Quantities by product id.
Units = Mapping[str, int]


class Lot(Record):
    """All of one product in an order, and what it costs with its tax."""

    quantity: int
    amount: int


class Goods(Record):
    lots: dict[str, Lot]
    shipping: int

    @classmethod
    def of(cls, cart: Cart, line_taxes: Sequence[int]) -> Self:
        units = cart.quantities()
        amounts = dict.fromkeys(units, 0)
        for line, tax in zip(cart.lines, line_taxes, strict=True):
            amounts[line.product_id] += line.quantity * line.unit_price + tax
        lots = {id: Lot(quantity=units[id], amount=amounts[id]) for id in units}
        return cls(lots=lots, shipping=cart.shipping)

    def value(self, product_id: str, quantity: int) -> int:
        """Rounded half up. Price further units as a difference, so that the parts add up."""
        lot = self.lots[product_id]
        return (2 * lot.amount * quantity + lot.quantity) // (2 * lot.quantity)

    def missing(self, received: Units) -> dict[str, int]:
        short = {id: lot.quantity - received.get(id, 0) for id, lot in self.lots.items()}
        return {id: quantity for id, quantity in short.items() if quantity}

    def shortfall(self, *, received: Units, returned: Units, refunded: int) -> int:
        """What is due back once no more will come: all but the goods kept, less earlier refunds."""
        not_kept = sum(
            self.value(id, lot.quantity - received.get(id, 0) + returned.get(id, 0))
            for id, lot in self.lots.items()
        )
        return max(not_kept + (0 if received else self.shipping) - refunded, 0)
