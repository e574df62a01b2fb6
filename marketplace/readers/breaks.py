"""Rows that give one product's price at several quantities."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from marketplace.quantities import MAX_BREAKS, Break
from marketplace.readers.values import Draft, Item, Skipped, SkipRowError

_OF_THE_GOODS = ("title", "currency", "price_unit", "pack", "unit", "tax_rate", "order_multiple")
_OF_ONE_BREAK = re.compile(r"(?:^|_)(?:max|maximum|to|bis|tier|break|level|line)(?:_|$)")


def link_rows(drafts: Sequence[Draft]) -> None:
    """Mark each row that differs from an earlier one in its minimum quantity, not in its goods."""
    alike = defaultdict(list)
    above = None
    for draft in drafts:
        if above and draft["min_quantity"] and not draft["title"]:
            _continue(draft, above)
        above = draft
        if not draft.skip:
            alike[draft.identity].append(draft)
    for namesakes in alike.values():
        if len(namesakes) > 1 and any(draft["min_quantity"] for draft in namesakes):
            _link(namesakes)


def _continue(draft: Draft, above: Draft) -> None:
    """Lists often name the product on its first row only."""
    if draft["sku"] in ("", above["sku"]):
        shared = {name: above[name] for name in (*_OF_THE_GOODS, "sku", "discount") if above[name]}
        draft.fields |= {name: value for name, value in shared.items() if not draft[name]}
        draft.attributes = above.attributes | draft.attributes
        draft.identity, draft.skip = above.identity, draft.skip or above.skip


def _link(namesakes: Sequence[Draft]) -> None:
    same_goods = defaultdict(list)
    for draft in namesakes:
        traits = sorted(
            each for each in draft.attributes.items() if not _OF_ONE_BREAK.search(each[0])
        )
        same_goods[*(draft[name] for name in _OF_THE_GOODS), *traits].append(draft)
    for rows in same_goods.values():
        if len({draft["min_quantity"] for draft in rows}) == len(rows):
            for draft in rows[1:]:
                draft.identity, draft.break_of = (), rows[0].row


def join_rows(
    drafts: Sequence[Draft], keys: Sequence[str], items: list[Item], skipped: list[Skipped]
) -> tuple[list[Item], list[Skipped], int]:
    """The items with linked rows made one, the skipped rows, and how many rows became breaks."""
    first_row = {draft.row: draft.break_of for draft in drafts if draft.break_of}
    if not first_row:
        return items, skipped, 0
    key_of = {draft.row: key for draft, key in zip(drafts, keys, strict=True)}
    products = defaultdict(list)
    for item in items:
        products[first_row.get(item.row, item.row)].append(item)
    joined, count = [], 0
    for row, parts in products.items():
        try:
            joined.append(_joined(parts, key_of[row]))
            count += len(parts) - 1
        except SkipRowError as reason:
            skipped.extend(Skipped(part.row, str(reason)) for part in parts)
    return joined, sorted(skipped, key=lambda each: each.row), count


def _joined(parts: Sequence[Item], key: str) -> Item:
    base, *others = sorted(parts, key=lambda part: part.min_quantity)
    if any(other.currency != base.currency for other in others):
        raise SkipRowError("The product's quantity breaks are in different currencies.")
    prices = {each["min_quantity"]: each["price"] for part in parts for each in part.breaks}
    prices |= {other.min_quantity: other.price for other in others}
    price, breaks = ladder(base.min_quantity, base.price, prices)
    stock = next((part.stock for part in parts if part.stock is not None), None)
    attributes = {
        name: value
        for name, value in base.attributes.items()
        if all(other.attributes.get(name) == value for other in others)
    }
    return replace(base, key=key, price=price, breaks=breaks, stock=stock, attributes=attributes)


def ladder(minimum: int, price: int, prices: Mapping[int, int]) -> tuple[int, list[Break]]:
    """The price at the minimum order, and the breaks above it, from prices by quantity."""
    listed = [prices[start] for start in sorted(prices)]
    if listed != sorted(listed, reverse=True) or (listed and listed[-1] > price):
        raise SkipRowError("A larger quantity has a higher price; breaks must be prices per unit.")
    if len(prices) > MAX_BREAKS:
        raise SkipRowError(f"The product has more than {MAX_BREAKS} quantity breaks.")
    price = min([price, *(prices[start] for start in prices if start <= minimum)])
    return price, [
        Break(min_quantity=start, price=prices[start])
        for start in sorted(prices)
        if prices[start] < price
    ]
