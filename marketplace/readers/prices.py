"""Prices, read exactly or not at all.

`1.299` is a thousand times more in Berlin than in Boston, so the decimal mark is settled once for
a whole column, from the cells that can be read in only one way.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from marketplace.bounds import MAX_AMOUNT
from marketplace.decimals import decimals_of
from marketplace.readers.currencies import USUAL_MEANING, currencies_of, home_decimal_mark, marks_in
from marketplace.readers.table import Number
from marketplace.readers.text import quoted
from marketplace.readers.values import CatalogFileError, SkipRowError

_BLANK = re.compile(r"|[-\u2013\u2014]|n/?a|null|none|nan", re.IGNORECASE)
# A number between optional currency marks; "499/-" and "12,-" are whole amounts.
_PRICE = re.compile(
    r"'?(?P<before>[^\d,.(-]*(?:(?<=[^\W\d])\.)?) *(?P<number>[.,]?\d(?:[\d.,' ]*\d)?)"
    r"(?:[/,.]--?)?(?P<after>(?:[^\d.,)/-][^\d)/-]*)?)"
)
# Typographic and full-width punctuation. NFKC would do too much: it reads "12²" as 122.
_TO_ASCII = str.maketrans(
    "\xa0\u202f\u2009\u2019\u2212\uff0d\uff0c\uff0e", "   '--,.", "\u200b\u200e\u200f"
)
_STYLES = {
    decimal: re.compile(
        rf"(?P<whole>\d*|(?!0)\d{{1,3}}(?P<group>[{group}' ])(?:\d{{3}}(?P=group))*\d{{3}}"
        rf"|(?!0)\d{{1,2}}(?:[{group}]\d\d)+[{group}]\d{{3}})(?:[{decimal}](?P<fraction>\d+))?"
    )
    for decimal, group in (".,", ",.")
}


class Written(NamedTuple):
    """A cell taken apart: its currency marks, and its value under each decimal mark that fits."""

    text: str
    marks: tuple[str, ...]
    values: dict[str, Decimal]

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1


def take_apart(text: str) -> Written | None:
    """None for an empty cell. An unreadable one has no values."""
    if _BLANK.fullmatch(text):
        return None
    match = _PRICE.fullmatch(text.translate(_TO_ASCII)) if len(text) <= 60 else None
    marks = marks_in(f"{match['before']} {match['after']}") if match else ()
    if match is None or not all(map(currencies_of, marks)):
        return Written(text, (), {})
    if isinstance(text, Number):
        return Written(text, (), dict.fromkeys(_STYLES, Decimal(text)))
    values = {}
    for decimal, style in _STYLES.items():
        if number := style.fullmatch(match["number"]):
            whole, fraction = re.sub(r"\D", "", number["whole"]), number["fraction"] or "0"
            value = Decimal(f"{whole}.{fraction}")
            # 19.990000000000002 is how a program that uses floats writes 19.99.
            values[decimal] = Decimal(f"{value:.15g}") if len(fraction) > 9 else value
    return Written(text, marks, values)


def shown_decimal_mark(cells: Iterable[tuple[int, Written | None]]) -> str | None:
    """The decimal mark that a column's own cells prove, if any does."""
    proof: dict[str, str] = {}
    for row, cell in cells:
        if cell and len(cell.values) == 1:
            proof.setdefault(next(iter(cell.values)), f"{quoted(cell.text)} in row {row}")
    if len(proof) > 1:
        raise CatalogFileError(
            "ambiguous_prices",
            f"Prices are written in two styles: {' and '.join(proof.values())}. Make them alike, "
            "or name the right style with --locale, such as en_US or de_DE.",
            "locale",
        )
    return next(iter(proof), None)


def minor_units(cell: Written, *, decimal: str | None, currency: str, row: int, label: str) -> int:
    if cell.is_ambiguous:
        decimal = decimal or _customary_decimal_mark(cell, currency, row)
    value = cell.values.get(decimal) if decimal else next(iter(cell.values.values()), None)
    if value is None:
        raise unreadable(label, cell)
    amount = value.scaleb(decimals_of(currency))
    if amount > MAX_AMOUNT:
        raise SkipRowError(f"The {label} {quoted(cell.text)} is too large.")
    if amount != int(amount):
        raise SkipRowError(f"The {label} {quoted(cell.text)} has too many decimals for {currency}.")
    return int(amount)


def unreadable(label: str, cell: Written) -> SkipRowError:
    return SkipRowError(f"The {label} {quoted(cell.text)} cannot be read as a positive amount.")


def _customary_decimal_mark(cell: Written, currency: str, row: int) -> str:
    """`$1,299` is safe: that is how dollars are written, and they have no third decimal."""
    decimal = home_decimal_mark(currency)
    if decimal is not None and decimal in cell.values:
        read_as_fraction = cell.values[decimal] == min(cell.values.values())
        if read_as_fraction == (decimals_of(currency) == 3):
            return decimal
    raise CatalogFileError(
        "ambiguous_prices",
        f"The price {quoted(cell.text)} in row {row} could be {min(cell.values.values())} or "
        f"{max(cell.values.values()):.0f}. Name the number style with --locale, such as en_US or "
        "de_DE.",
        "locale",
    )


@dataclass(frozen=True)
class CurrencyRule:
    """Decides each row's currency from its marks, the user's choice and the rest of the file."""

    chosen: str
    likely: str

    @classmethod
    def settle(cls, marks: set[str], *, chosen: str, usual: str) -> "CurrencyRule":
        meanings = [codes for codes in map(currencies_of, marks) if codes]
        named = {codes[0] for codes in meanings if len(codes) == 1}
        if not named:
            named = {
                usual if usual in currencies_of(mark) else USUAL_MEANING.get(mark, "")
                for mark in marks
            } or {usual}
        likely = named.pop() if len(named) == 1 else ""
        return cls(chosen, likely if all(likely in codes for codes in meanings) else "")

    def currency_of(self, marks: Sequence[str], row: int) -> str:
        for mark in marks:
            if not currencies_of(mark):
                raise SkipRowError(f"{quoted(mark.upper())} is not a currency.")
        possible = [
            code
            for code in (currencies_of(marks[0]) if marks else [self.chosen or self.likely])
            if code and all(code in currencies_of(mark) for mark in marks)
        ]
        written = " ".join(dict.fromkeys(marks)).upper()
        if marks and not possible:
            raise SkipRowError(f"The row names more than one currency: {written}.")
        if self.chosen and self.chosen not in possible:
            raise CatalogFileError(
                "currency_mismatch",
                f"Row {row} is priced in {written}, but --currency says {self.chosen}. "
                "Prices are never converted.",
                "currency",
            )
        for code in (self.chosen, self.likely, *(USUAL_MEANING.get(mark) for mark in marks)):
            if code in possible:
                return code
        if len(possible) == 1:
            return possible[0]
        fault = f"is priced in {written}, which several currencies use" if marks else "names none"
        raise CatalogFileError(
            "currency_required",
            f"The currency is unknown: row {row} {fault}. Give it with --currency, such as USD.",
            "currency",
        )
