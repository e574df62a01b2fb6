"""List filters that cost no query to draw, and that say so when they cannot read a value."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from unfold.contrib.filters.admin import RadioFilter, TextFilter

from kernel.calendar import Days
from kernel.errors import InvalidError

# A field to compare with, or a function from the value to a condition.
Match = str | Callable[[str], Q]


def text_filter(title: str, parameter: str, match: Match) -> Any:
    return _filter(TextFilter, title, parameter, match)


def choice_filter(
    title: str, parameter: str, choices: Iterable[tuple[str, Any]], match: Match
) -> Any:
    listed = list(choices)
    return _filter(RadioFilter, title, parameter, match, lookups=lambda *_: listed)


def realm_filter(field: str) -> Any:
    choices = [("live", "Live"), ("sandbox", "Sandbox")]
    return choice_filter("realm", "realm", choices, lambda realm: Q((field, realm == "sandbox")))


def date_filters(field: str) -> list[Any]:
    """Both days count in full, in the company's time zone."""
    return [
        text_filter(
            "first day (YYYY-MM-DD)", "from", lambda day: Q((f"{field}__gte", _day(day).start))
        ),
        text_filter("last day (YYYY-MM-DD)", "to", lambda day: Q((f"{field}__lt", _day(day).end))),
    ]


def _day(text: str) -> Days:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise InvalidError("invalid_date", f"{text!r} is not a day like 2026-03-31.") from None
    return Days.between(day, day)


def _filter(base: type, title: str, parameter: str, match: Match, **more: object) -> type:
    def queryset(self: Any, request: HttpRequest, rows: QuerySet[Any]) -> QuerySet[Any]:
        if not (value := (self.value() or "").strip()):
            return rows
        try:
            return rows.filter(Q((match, value)) if isinstance(match, str) else match(value))
        except InvalidError as error:
            messages.error(request, error.message)
            return rows.none()

    members = {"title": title, "parameter_name": parameter, "queryset": queryset, **more}
    return type(f"{parameter.title()}Filter", (base,), members)
