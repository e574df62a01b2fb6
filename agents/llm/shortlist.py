"""The part of a catalog's vocabulary that is worth showing for one goal."""

import re
from collections.abc import Mapping, Sequence

MAX_CATEGORIES = 80
MAX_VALUES = 12
MAX_MENTIONED_ATTRIBUTES = 12
_STEM = 4


def shortlist_categories(goal: str, categories: Sequence[str]) -> list[str]:
    return _mentioned_first(_stems(goal), categories)[:MAX_CATEGORIES]


def shortlist_attributes(
    goal: str, attributes: Mapping[str, Sequence[str]], *, spare: int
) -> dict[str, list[str]]:
    """Those that the goal mentions by name or value, and `spare` more that it might imply."""
    wanted = _stems(goal)
    mentioned: list[str] = []
    others: list[str] = []
    for name, values in attributes.items():
        (mentioned if wanted & _stems(" ".join([name, *values])) else others).append(name)
    return {
        name: _mentioned_first(wanted, attributes[name])[:MAX_VALUES]
        for name in mentioned[:MAX_MENTIONED_ATTRIBUTES] + others[:spare]
    }


def _mentioned_first(wanted: set[str], names: Sequence[str]) -> list[str]:
    return sorted(names, key=lambda name: not wanted & _stems(name))


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in re.findall(r"[^\W_]{2,}", text.casefold())}
