"""Prices that fall as the quantity rises."""

from collections.abc import Iterable

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

MAX_BREAKS = 20


class Break(TypedDict):
    """From this many units on, every unit of the line costs this."""

    min_quantity: int
    price: int


def price_at(quantity: int, price: int, breaks: Iterable[Break]) -> int:
    return min([price, *(each["price"] for each in breaks if quantity >= each["min_quantity"])])
