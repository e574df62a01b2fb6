"""Checks on the terms that staff state for a seller."""

from collections.abc import Iterable, Mapping

import pydantic
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from kernel.errors import InvalidError
from kernel.terms import SellerTerms
from kernel.text import MAX_LABEL, check_text


def terms_changed(terms: SellerTerms, changes: Mapping[str, object]) -> SellerTerms:
    changes = {name: _as_typed(name, value) for name, value in changes.items()}
    try:
        terms = SellerTerms.model_validate({**dict(terms), **changes})
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        label = name.replace("_", " ")
        raise InvalidError("invalid_terms", f"Check the {label}: {fault['msg']}.", name) from None
    legal_name = check_text(terms.legal_name, param="legal_name", limit=MAX_LABEL, required=False)
    return terms.model_copy(update={"legal_name": legal_name, "email": _check_email(terms.email)})


def _as_typed(name: str, value: object) -> object:
    if not isinstance(value, str):
        return value
    if name == "free_shipping_above" and value.strip().lower() in ("", "none"):
        return None
    return value.strip().removesuffix("%") if name == "tax_rate" else value


def check_shipping(terms: SellerTerms, currencies: Iterable[str]) -> None:
    """A seller has no currency, so its shipping must be an amount of each that it sells in."""
    for currency in currencies:
        if not terms.shipping_fits(currency):
            raise InvalidError(
                "invalid_terms",
                f"Shipping of {terms.shipping} has too many decimals for {currency}, "
                "which this seller's products are priced in.",
                "shipping",
            )


def _check_email(email: str) -> str:
    if email := email.strip():
        try:
            validate_email(email)
        except ValidationError:
            raise InvalidError(
                "invalid_email", f"{email[:80]!r} is not an email address.", "email"
            ) from None
    return email
