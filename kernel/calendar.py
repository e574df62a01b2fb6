"""Days, weeks, months and quarters by the company's clock. Weeks start on Monday."""

from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from django.conf import settings

from kernel import clock
from kernel.errors import InvalidError

_MONTHS = {"month": 1, "quarter": 3}
_DAY = timedelta(days=1)


def company_zone() -> ZoneInfo:
    return ZoneInfo(settings.KAVACH_TIME_ZONE)


def today() -> date:
    return clock.now().astimezone(company_zone()).date()


def midnight(day: date, zone: ZoneInfo) -> datetime:
    """The day's first moment, even where the clocks skip 00:00 or show it twice."""
    return datetime.combine(day, time.min, zone).astimezone(UTC)


@dataclass(frozen=True)
class Days:
    """Whole days in a time zone, from `start` up to but not including `end`."""

    first: date
    last: date
    zone: ZoneInfo

    @classmethod
    def between(cls, first: date, last: date) -> Self:
        """The days that a person asked for."""
        for param, day in (("first", first), ("last", last)):
            if not MINYEAR < day.year < MAXYEAR:
                raise InvalidError("invalid_date", f"{day} is too far from today.", param)
        if last < first:
            raise InvalidError("invalid_date", "The last day is before the first.", "last")
        return cls(first, last, company_zone())

    @classmethod
    def containing(cls, day: date, every: str, zone: ZoneInfo) -> Self:
        """The day's week, month or quarter."""
        if every == "week":
            monday = day - day.weekday() * _DAY
            return cls(monday, monday + 6 * _DAY, zone)
        months = _MONTHS[every]
        first = date(day.year, day.month - (day.month - 1) % months, 1)
        following = (first + 31 * months * _DAY).replace(day=1)
        return cls(first, following - _DAY, zone)

    @property
    def start(self) -> datetime:
        return midnight(self.first, self.zone)

    @property
    def end(self) -> datetime:
        return midnight(self.last + _DAY, self.zone)

    @property
    def dates(self) -> list[date]:
        return [self.first + n * _DAY for n in range((self.last - self.first).days + 1)]

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


def period_at(moment: datetime, every: str, zone_name: str) -> Days:
    zone = ZoneInfo(zone_name)
    return Days.containing(moment.astimezone(zone).date(), every, zone)


def month_back(count: int) -> Days:
    """This calendar month for 0, the last for 1, and so on."""
    month = Days.containing(today(), "month", company_zone())
    for _ in range(count):
        month = Days.containing(month.first - _DAY, "month", month.zone)
    return month
