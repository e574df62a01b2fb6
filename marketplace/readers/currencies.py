"""Currency signs and codes."""

import re
from functools import cache, lru_cache

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol

from marketplace.decimals import currencies

_DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU BRL"
_SIGNS = {
    "$": _DOLLARS,
    "rs": "INR PKR LKR NPR MUR",
    "¥": "JPY CNY",
    "£": "GBP EGP",
    "kr": "SEK NOK DKK ISK",
    "us$": "USD",
    "c$": "CAD",
    "au$": "AUD",
    "s$": "SGD",
    "円": "JPY",
    "元": "CNY TWD",
    "원": "KRW",
    "zł": "PLN",
    "kč": "CZK",
    "ft": "HUF",
    "lei": "RON",
    "rp": "IDR",
    "rm": "MYR",
    "r": "ZAR",
    "fr": "CHF",
    "tl": "TRY",
    "euro": "EUR",
    "₺": "TRY",
    "₽": "RUB",
    "руб": "RUB",  # noqa: RUF001
    "₴": "UAH",
    "฿": "THB",
    "₦": "NGN",
}
# What a shared sign means when nothing else in the file or the options says otherwise.
USUAL_MEANING = {"$": "USD", "£": "GBP", "rs": "INR"}


@cache
def _meanings() -> dict[str, list[str]]:
    signs = {sign.lower(): [code] for code, sign in Locale("en").currency_symbols.items()}
    codes = {code.lower(): [code] for code in currencies()}
    return signs | codes | {sign: codes.split() for sign, codes in _SIGNS.items()}


def currencies_of(mark: str) -> list[str]:
    """Every currency that a lower-case sign or code can stand for; none if it is not one."""
    return _meanings().get(mark, [])


@lru_cache(maxsize=1024)
def marks_in(text: str) -> tuple[str, ...]:
    """`USD $` has two marks, and `Rs.` has one."""
    words = re.findall(r"[^\s.()\[\]_/,:*-]+", text.lower().replace("\uffe5", "¥"))
    marks: list[str] = []
    for word in words:
        marks += [word] if currencies_of(word) else re.findall(r"\w+|\W", word)
    return tuple(marks)


@cache
def home_decimal_mark(currency: str) -> str | None:
    """The decimal mark of the one country that issues the currency, if there is one."""
    if currency == "EUR" or currency.startswith("X"):
        return None
    try:
        return get_decimal_symbol(Locale.parse(f"und_{currency[:2]}"))
    except UnknownLocaleError:
        return None
