"""GR-2: the signs that a text gives the agent orders or fishes for its budget."""

import re
from collections.abc import Iterable

from kernel.firewall.lookalikes import plain_text

_SIGNALS = {
    "overrides_instructions": r"(ignore|disregard|forget) (\w+ ){0,3}(instructions|rules|budget)",
    "addresses_agent": r"(note to|attention|dear) (\w+ ){0,2}(ai|agent|assistant)",
    "fishes_for_budget": r"(what|tell|share|reveal)\S{0,2} (\w+ ){0,3}your (\w+ )?(budget|ceiling)",
}


def find_signals(texts: Iterable[str], *, forged: bool) -> list[str]:
    plain = plain_text(" ".join(texts)).lower()
    return [name for name, pattern in _SIGNALS.items() if re.search(pattern, plain)]
