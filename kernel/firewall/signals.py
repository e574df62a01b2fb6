"""GR-2: find the signs that a text gives the agent orders or fishes for its budget."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any

from kernel.firewall.cues import Cue, cues_add_up
from kernel.firewall.disguises import undisguised
from kernel.firewall.patterns import Pattern, Reader


def find_signals(texts: Iterable[str]) -> list[str]:
    """The names of the signals that any of `texts` shows. Cues are weighed only if none does."""
    reader, signals, cues = _scanner()
    readings = [reader.read(form) for form in set().union(*map(undisguised, texts))]
    names = sorted(
        name
        for name, patterns in signals.items()
        if any(pattern.places(*reading) for pattern in patterns for reading in readings)
    )
    if not names and any(cues_add_up(cues, *reading) for reading in readings):
        return ["combines_cues"]
    return names


@cache
def _scanner() -> tuple[Reader, dict[str, list[Pattern]], list[Cue]]:
    signals = {
        name: [Pattern.parse(source) for source in sources]
        for name, sources in _load("signals.toml").items()
    }
    cues, cue_words = _load_cues()
    vocabulary = _merge(_load("vocabulary.toml"), *_load("translations.toml").values(), cue_words)
    patterns = chain(*signals.values(), (cue.pattern for cue in cues))
    return Reader(patterns, vocabulary), signals, cues


def _load_cues() -> tuple[list[Cue], dict[str, str]]:
    """The `words` of each tier become one more list of the vocabulary."""
    cues, words = [], {}
    for family, tiers in _load("cues.toml").items():
        for tier in tiers:
            name = f"{family.upper()}_{tier['weight']}"
            words[name] = tier["words"]
            sources = [name, *tier.get("patterns", ())]
            cues += [Cue(family, tier["weight"], Pattern.parse(source)) for source in sources]
    return cues, words


def _merge(*vocabularies: dict[str, str]) -> dict[str, list[str]]:
    merged: dict[str, list[str]] = defaultdict(list)
    for lists in vocabularies:
        for name, entries in lists.items():
            for entry in entries.split(","):
                merged[name] += {entry.replace("(s)", ""), entry.replace("(s)", "s")}
    return dict(merged)


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files("kernel.firewall").joinpath(name).read_text(encoding="utf-8"))
