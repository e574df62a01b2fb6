"""Stock, from a quantity and from words such as "sold out"."""

import re

from marketplace.bounds import MAX_STOCK
from marketplace.readers.table import Number
from marketplace.readers.text import is_no, quoted, squeezed
from marketplace.readers.values import SkipRowError

_NONE_LEFT = re.compile("outofstock|soldout|unavailable|notavailable|notinstock|none")
_UNCOUNTED = re.compile(
    "|instock|available|availablefororder|yes|y|true|unlimited|backorder|preorder|na|null|nan"
)
_QUANTITY = re.compile(
    r"'?(-?\d{1,15}|[1-9]\d{0,2}(?:[,.'\s]\d{3}){1,4})(?:[.,]0+)?"
    r"\+?(?: ?(?:pcs|pieces|units?|in stock))?",
    re.IGNORECASE,
)


def read_stock(quantity: str, availability: str) -> int | None:
    """None where stock is not tracked."""
    if availability and is_none_left(availability):
        return 0
    if not quantity:
        return None
    match = _QUANTITY.fullmatch(quantity)
    if match and not (isinstance(quantity, Number) and "." in quantity):
        return min(max(int(re.sub(r"[^\d-]", "", match[1])), 0), MAX_STOCK)
    if is_none_left(quantity):
        return 0
    if _UNCOUNTED.fullmatch(squeezed(quantity)):
        return None
    raise SkipRowError(f"The stock {quoted(quantity)} is not a whole number.")


def is_none_left(text: str) -> bool:
    return is_no(text) or _NONE_LEFT.fullmatch(squeezed(text)) is not None
