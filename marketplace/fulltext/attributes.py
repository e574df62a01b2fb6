"""Attributes as a requirement compares them. GR-7 has the last word, so these only narrow."""

import re
from functools import lru_cache
from typing import NamedTuple


class Required(NamedTuple):
    name: str
    value: str
    checked: bool = False


@lru_cache(maxsize=4096)  # SQLite asks about the same few names for every product
def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def plain_value(value: object) -> str:
    return " ".join(str(value).casefold().split())
