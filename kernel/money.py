"""Amounts: integer minor units inside, the currency's own decimals for people."""

import re
from decimal import Decimal

from kernel.errors import InvalidError
from marketplace.bounds import MAX_AMOUNT as MAX_AMOUNT
from marketplace.decimals import currencies
from marketplace.decimals import decimals_of as decimals_of

_AMOUNT = re.compile(r"([0-9]{1,20}|[1-9][0-9]{0,2}(?:,[0-9]{2,3}){0,6},[0-9]{3})(?:\.([0-9]+))?")


def parse_currency(text: str, *, param: str = "currency") -> str:
    code = text.strip().upper()
    if code not in currencies():
        raise InvalidError(
            "unknown_currency", f"{text!r} is not an ISO 4217 currency code, such as USD.", param
        )
    return code


def parse_amount(text: str, currency: str, *, param: str = "amount", minimum: int = 1) -> int:
    """Read `150.00` or `1,500.00`. A bare `15000` could be major or minor units: it is refused."""
    decimals = decimals_of(currency)
    example = plain_amount(150 * 10**decimals, currency)
    match = _AMOUNT.fullmatch(text.strip())
    if match is None:
        raise InvalidError(
            "invalid_amount", f"{text!r} is not an amount; write it like {example}.", param
        )
    whole, fraction = match[1].replace(",", ""), match[2] or ""
    if len(fraction) != decimals:
        fault = f"has the wrong decimals for {currency}" if fraction else "is ambiguous"
        raise InvalidError(
            "ambiguous_amount",
            f"{text!r} {fault}; write {currency} with {decimals} decimals, like {example}.",
            param,
        )
    return check_amount(int(whole + fraction), currency, param=param, minimum=minimum)


def check_amount(amount: int, currency: str, *, param: str = "amount", minimum: int = 1) -> int:
    if not minimum <= amount <= MAX_AMOUNT:
        raise InvalidError(
            "amount_out_of_range",
            f"The amount must be from {format_amount(minimum, currency)} "
            f"to {format_amount(MAX_AMOUNT, currency)}.",
            param,
        )
    return amount


def major_units(amount: int, currency: str) -> Decimal:
    return Decimal(amount).scaleb(-decimals_of(currency))


def plain_amount(amount: int, currency: str) -> str:
    """`1500.00`: for files, forms and commands."""
    return f"{major_units(amount, currency):f}"


def format_amount(amount: int, currency: str) -> str:
    """`1,500.00 USD`: for sentences and pages."""
    return f"{major_units(amount, currency):,f} {currency}"
