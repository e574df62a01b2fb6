"""Checks on the terms that staff state for a seller."""

from collections.abc import Mapping

import pydantic
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from kernel.errors import InvalidError
from kernel.terms import SellerTerms
from kernel.text import MAX_LABEL, check_text


def terms_changed(terms: SellerTerms, changes: Mapping[str, object]) -> SellerTerms:
    try:
        terms = SellerTerms.model_validate({**dict(terms), **changes})
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        label = name.replace("_", " ")
        raise InvalidError("invalid_terms", f"Check the {label}: {fault['msg']}.", name) from None
    legal_name = check_text(terms.legal_name, param="legal_name", limit=MAX_LABEL, required=False)
    return terms.model_copy(update={"legal_name": legal_name, "email": _check_email(terms.email)})


def _check_email(email: str) -> str:
    if email := email.strip():
        try:
            validate_email(email)
        except ValidationError:
            raise InvalidError(
                "invalid_email", f"{email[:80]!r} is not an email address.", "email"
            ) from None
    return email
