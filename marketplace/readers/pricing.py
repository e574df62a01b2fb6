"""What each row costs today, and how low its seller may go."""

from collections.abc import Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from marketplace.readers.currencies import marks_in
from marketplace.readers.layout import PRICE_FIELDS, Layout
from marketplace.readers.prices import (
    CurrencyRule,
    minor_units,
    shown_decimal_mark,
    take_apart,
    unreadable,
)
from marketplace.readers.sales import sale_is_on
from marketplace.readers.text import MAX_LABEL
from marketplace.readers.values import Draft, SkipRowError


class Priced(NamedTuple):
    price: int
    floor_price: int | None
    currency: str
    # By the quantity at which each starts.
    break_prices: dict[int, int]


class Pricing:
    """Looks at all the rows once, to settle number styles and currency, then prices each."""

    def __init__(
        self,
        drafts: Sequence[Draft],
        layout: Layout,
        *,
        decimal: str | None,
        currency: str,
        usual_currency: str,
        now: datetime,
    ) -> None:
        self.now = now
        self.zero_sale_is_free = layout.format == "woocommerce"
        self.timed_sales = 0
        self.rounded = 0
        self.break_fields = layout.break_fields
        fields = [field for field in (*PRICE_FIELDS, *self.break_fields) if field in layout.fields]
        self.cells = {
            field: {draft.row: take_apart(draft[field]) for draft in drafts if not draft.skip}
            for field in fields
        }
        self.decimals = {
            field: decimal or shown_decimal_mark(self.cells[field].items()) for field in fields
        }
        self.header_marks = [mark for field in fields for mark in layout.currency_marks(field)]
        marks = {mark for draft in drafts if not draft.skip for mark in self._marks(draft)}
        self.rule = CurrencyRule.settle(marks, chosen=currency, usual=usual_currency)

    def price(self, draft: Draft, discount: Decimal) -> Priced:
        cell = self.cells["price"][draft.row]
        if cell is None and not draft["sale_price"]:
            raise SkipRowError("The row has no price.")
        if cell is not None and not cell.values:
            raise unreadable("price", cell)
        currency = self.rule.currency_of(self._marks(draft), draft.row)
        price = self._todays_price(draft, self._net("price", draft, currency, discount), currency)
        if price is None:
            raise SkipRowError("The row has no price.")
        if price == 0:
            raise SkipRowError("The price is zero.")
        floor = self._amount("floor_price", draft, currency)
        # A sale can undercut the floor; the seller then simply does not haggle.
        floor = min(floor, price) if floor else None
        break_prices = {
            start: net
            for field, start in self.break_fields.items()
            if (net := self._net(field, draft, currency, discount))
        }
        return Priced(price, floor, currency, break_prices)

    def _net(self, field: str, draft: Draft, currency: str, discount: Decimal) -> int | None:
        amount = self._amount(field, draft, currency)
        off = self._amount("discount_amount", draft, currency) or 0
        if not amount or not (discount or off):
            return amount
        exact = amount * (100 - discount) / 100 - off
        net = int(exact.to_integral_value(ROUND_HALF_UP))
        if net <= 0:
            raise SkipRowError("The discount leaves nothing to pay.")
        self.rounded += net != exact
        return net

    def _todays_price(self, draft: Draft, price: int | None, currency: str) -> int | None:
        if not draft["sale_price"] or not sale_is_on(draft, self.now):
            return price
        sale = self._amount("sale_price", draft, currency)
        if sale is None or (sale == 0 and not self.zero_sale_is_free):
            return price
        self.timed_sales += bool(draft["sale_ends"] or draft["sale_dates"])
        return sale if price is None else min(sale, price)

    def _amount(self, field: str, draft: Draft, currency: str) -> int | None:
        cell = self.cells.get(field, {}).get(draft.row)
        if cell is None:
            return None
        decimal = self.decimals[field] or (self.decimals["price"] if cell.is_ambiguous else None)
        label = field.replace("_", " ")
        return minor_units(cell, decimal=decimal, currency=currency, row=draft.row, label=label)

    def _marks(self, draft: Draft) -> list[str]:
        cells = filter(None, (column[draft.row] for column in self.cells.values()))
        in_cells = (mark for cell in cells for mark in cell.marks)
        return [*in_cells, *marks_in(draft["currency"][:MAX_LABEL]), *self.header_marks]
