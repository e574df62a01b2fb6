"""Whether a sale is on."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta

from marketplace.readers.text import quoted
from marketplace.readers.values import Draft, SkipRowError

_LOCAL_DATE = re.compile(r"(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)\b(.*)")
_WORDED_DATES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)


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
    if not (text := text.strip()):
        return []
    moments = []
    for spelling in _year_first(text):
        iso = re.sub(r" (\d):", r" 0\1:", spelling.replace("/", "-"))  # WooCommerce writes 0:00:00
        with suppress(ValueError):
            moment = datetime.fromisoformat(iso)
            if ":" not in iso:
                moment = datetime.combine(moment, default_time)
            moments.append(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    if not moments:
        raise SkipRowError(f"The sale date {quoted(text)} cannot be read; write YYYY-MM-DD.")
    return moments


def _year_first(text: str) -> list[str]:
    if local := _LOCAL_DATE.fullmatch(text):
        first, second, year, rest = local.groups()
        year = year if len(year) == 4 else f"20{year}"
        return [f"{year}-{a:0>2}-{b:0>2}{rest}" for a, b in ((first, second), (second, first))]
    if re.fullmatch(r"\d{5}", text):
        return [f"{_SPREADSHEET_DAY_ZERO + timedelta(days=int(text)):%Y-%m-%d}"]
    for form in _WORDED_DATES if re.search("[a-z]{3}", text, re.IGNORECASE) else ():
        with suppress(ValueError):
            day = datetime.strptime(re.sub("[ ,.-]+", " ", text), form).replace(tzinfo=UTC)
            return [f"{day:%Y-%m-%d}"]
    return [text]
