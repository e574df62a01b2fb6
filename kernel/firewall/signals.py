"""GR-2: find the signs that a text gives the agent orders or fishes for its budget."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from kernel.firewall.disguises import undisguised
from kernel.firewall.patterns import Matcher


def find_signals(texts: Iterable[str]) -> list[str]:
    """The names, from signals.toml, of the signals that any of `texts` shows."""
    forms = {form for text in texts for form in undisguised(text)}
    return sorted({name for form in forms for name in _matcher().signals_in(form)})


@cache
def _matcher() -> Matcher:
    vocabulary: dict[str, list[str]] = defaultdict(list)
    for lists in (_load("vocabulary.toml"), *_load("translations.toml").values()):
        for name, entries in lists.items():
            for entry in entries.split(","):
                vocabulary[name] += {entry.replace("(s)", ""), entry.replace("(s)", "s")}
    return Matcher(_load("signals.toml"), dict(vocabulary))


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files("kernel.firewall").joinpath(name).read_text(encoding="utf-8"))
