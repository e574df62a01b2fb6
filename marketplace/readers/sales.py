"""Whether a sale is on."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time

from marketplace.readers.text import quoted
from marketplace.readers.values import Draft, SkipRowError

_LOCAL_DATE = re.compile(r"(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)\b(.*)")


def sale_is_on(draft: Draft, now: datetime) -> bool:
    starts, ends = draft["sale_starts"], draft["sale_ends"]
    if draft["sale_dates"]:
        starts, slash, ends = draft["sale_dates"].partition("/")
        if not slash:
            raise SkipRowError(f"The sale dates {quoted(starts)} are not written as START/END.")
    started = {moment <= now for moment in _moments(starts, time.min)} or {True}
    running = {moment >= now for moment in _moments(ends, time.max)} or {True}
    verdicts = {first and second for first in started for second in running}
    if len(verdicts) > 1:
        raise SkipRowError(
            "Whether the sale is on depends on the order of day and month; "
            "write its dates as YYYY-MM-DD."
        )
    return verdicts.pop()


def _moments(text: str, default_time: time) -> list[datetime]:
    """Every moment that the text can mean: `03/04/2030` has two, and an empty cell none."""
    spellings = [text := text.strip()]
    if local := _LOCAL_DATE.fullmatch(text):
        first, second, year, rest = local.groups()
        year = year if len(year) == 4 else f"20{year}"
        spellings = [f"{year}-{a:0>2}-{b:0>2}{rest}" for a, b in ((first, second), (second, first))]
    moments = []
    for spelling in spellings:
        iso = re.sub(r" (\d):", r" 0\1:", spelling.replace("/", "-"))  # WooCommerce writes 0:00:00
        with suppress(ValueError):
            moment = datetime.fromisoformat(iso)
            if ":" not in iso:
                moment = datetime.combine(moment, default_time)
            moments.append(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    if text and not moments:
        raise SkipRowError(f"The sale date {quoted(text)} cannot be read; write YYYY-MM-DD.")
    return moments
