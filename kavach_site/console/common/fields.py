"""Form fields for amounts, durations and lists as people type them."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.db.models import QuerySet

from kavach_site.hints import password_warnings
from kernel.calendar import Days, month_back, today
from kernel.clock import parse_duration
from kernel.errors import InvalidError
from kernel.money import decimals_of, parse_amount
from kernel.services.constraints import requirements_parse
from kernel.text import MAX_TEXT, new_id

ID_HINT = "Letters, digits, dots, hyphens and underscores. It never changes."
PASSWORD_HINT = "At least 8 characters, and not a common password."


def read_amount(text: str, currency: str, *, param: str = "amount", minimum: int = 1) -> int:
    """The console never speaks in minor units, so `1500` and `19.9` are not ambiguous here."""
    decimals = decimals_of(currency)
    if decimals and (
        short := re.fullmatch(r"([0-9]+(?:(?:,[0-9]{2})*,[0-9]{3})*)\.?([0-9]*)", text)
    ):
        text = f"{short[1]}.{short[2].ljust(decimals, '0')}"
    return parse_amount(text, currency, param=param, minimum=minimum)


class ParsedField(forms.CharField):
    """Text that one of the kernel's own readers turns into a value; None when left empty."""

    def __init__(self, parse: Callable[[str], object], **options: Any) -> None:
        super().__init__(**options)
        self.parse = parse

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return self.parse(text) if text else None
        except InvalidError as error:
            raise forms.ValidationError(error.message) from None


def amount_field(label: str, currency: str, *, minimum: int = 1, **options: Any) -> ParsedField:
    return ParsedField(
        partial(read_amount, currency=currency, minimum=minimum),
        label=f"{label} ({currency})",
        max_length=40,
        widget=forms.TextInput({"inputmode": "decimal", "autocomplete": "off"}),
        **options,
    )


def duration_field(label: str, **options: Any) -> ParsedField:
    """Cleans to seconds."""
    return ParsedField(parse_duration, label=label, max_length=20, **options)


def lines_field(label: str, **options: Any) -> ParsedField:
    return ParsedField(_lines, label=label, required=False, widget=textarea(2), **options)


def pairs_field(label: str, **options: Any) -> ParsedField:
    """`name=value`, one a line."""
    return ParsedField(_pairs, label=label, required=False, widget=textarea(3), **options)


def once_field(prefix: str, **options: Any) -> forms.CharField:
    """An id that is made with the page, so that sending the page twice acts once."""
    return forms.CharField(widget=forms.HiddenInput, initial=partial(new_id, prefix), **options)


def password_field(
    label: str, *, autocomplete: str = "new-password", **options: Any
) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, **options)


def refuse_guessable(password: str, username: str) -> None:
    if warnings := password_warnings(password, username):
        raise InvalidError("weak_password", " ".join(warnings), "password")


def textarea(rows: int) -> forms.Textarea:
    return forms.Textarea({"rows": rows})


class RealmChoice(forms.ModelChoiceField[Any]):
    """Live records first, and those of the sandbox labelled."""

    def __init__(self, records: QuerySet[Any]) -> None:
        super().__init__(records.order_by("sandbox", "id"), empty_label="Choose one")

    def label_from_instance(self, record: Any) -> str:
        return f"{record.id}{' (sandbox)' * record.sandbox}"


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=MAX_TEXT, widget=textarea(2), help_text="Kept in the audit log, with your name."
    )


class PeriodForm(forms.Form):
    """Once it is valid, `days` holds what was chosen: by default this month so far."""

    first = forms.DateField(label="First day", widget=forms.DateInput({"type": "date"}))
    last = forms.DateField(label="Last day", widget=forms.DateInput({"type": "date"}))

    def __init__(self, query: dict[str, Any]) -> None:
        super().__init__({"first": today().replace(day=1), "last": today(), **query})

    def clean(self) -> None:
        if not self.errors:
            try:
                self.days = Days.between(self.cleaned_data["first"], self.cleaned_data["last"])
            except InvalidError as error:
                self.add_error(error.param, error.message)

    @property
    def months(self) -> list[Days]:
        """This calendar month and the two before it."""
        return [month_back(count) for count in range(3)]


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _pairs(text: str) -> dict[str, str]:
    return requirements_parse(_lines(text))
