"""The kernel's own time. Signed and hashed records carry it as integer microseconds."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial

from kernel.errors import InvalidError

SECOND = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNIT_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_MAX_DAYS = 36_500
_sources: list[Callable[[], datetime]] = [partial(datetime.now, UTC)]


def now() -> datetime:
    return _sources[-1]()


@contextmanager
def read_from(source: Callable[[], datetime]) -> Iterator[None]:
    """Another clock for the whole process, as an eval has over its scratch database."""
    _sources.append(source)
    try:
        yield
    finally:
        _sources.pop()


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta.resolution


def from_micros(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)


def rfc3339(micros: int) -> str:
    return from_micros(micros).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_duration(text: str, *, param: str = "duration") -> int:
    """Seconds in `90s`, `30m`, `48h` or `30d`."""
    match = re.fullmatch(r"([0-9]{1,12}) ?([dhms])", text.strip().lower())
    if match is None:
        raise InvalidError(
            "invalid_duration", f"{text!r} is not a duration like 90s, 30m, 48h or 30d.", param
        )
    seconds = int(match[1]) * _UNIT_SECONDS[match[2]]
    if seconds > _MAX_DAYS * _UNIT_SECONDS["d"]:
        raise InvalidError("invalid_duration", f"{text!r} is longer than {_MAX_DAYS}d.", param)
    return seconds


def format_duration(seconds: int) -> str:
    """The inverse of `parse_duration`. People say 24h and 48h, so days start at three."""
    for unit, size in _UNIT_SECONDS.items():
        if seconds % size == 0 and seconds >= (3 * size if unit == "d" else size):
            return f"{seconds // size}{unit}"
    return "0s"
