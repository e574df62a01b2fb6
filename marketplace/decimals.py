"""How many of each currency's digits are minor.

The answer is the installation's own table, which `kernel` supplies and a process reads once.
Where there is no installation, it is the standard's.
"""

from collections.abc import Callable, Mapping
from functools import cache

Decimals = Mapping[str, int]

_USUAL = 2
_in_force: Decimals = {}
_read: Callable[[], Decimals] = dict


@cache
def standard_decimals() -> Decimals:
    """ISO 4217's. It gives none for metals and withdrawn currencies, which take CLDR's."""
    from babel.numbers import get_currency_precision, list_currencies
    from iso4217 import Currency  # slow to import, and an installation needs it only to migrate

    cldr = {code: get_currency_precision(code) for code in list_currencies()}
    return cldr | {each.code: each.exponent for each in Currency if each.exponent is not None}


def decimals_read_from(read: Callable[[], Decimals]) -> None:
    """`read` is called when decimals are next needed, and again for as long as it finds none."""
    global _read, _in_force
    _read, _in_force = read, {}


def currencies() -> Decimals:
    global _in_force
    _in_force = _in_force or _read()
    return _in_force or standard_decimals()


def decimals_of(currency: str) -> int:
    """An order can name a currency that does not exist, and its refusal must still be worded."""
    return currencies().get(currency, _USUAL)
