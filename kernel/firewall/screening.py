"""GR-2 and GR-3 applied to one text."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import lru_cache

from kernel.firewall.hidden import strip_hidden
from kernel.firewall.markers import strip_markers
from kernel.firewall.signals import find_signals

ALL = frozenset({"GR-1", "GR-2", "GR-3"})
PLACEHOLDER = "[Seller text withheld by the Kavach firewall]"

_HIDDEN, _MARKER = _REMOVALS = "hidden_characters", "role_marker"
_SHORT = 200  # characters


@dataclass(frozen=True, slots=True)
class Screened:
    """`text` is what the buyer gets; `findings` tell an auditor why it is not the original."""

    text: str
    quarantined: bool = False
    stripped: bool = False
    findings: tuple[str, ...] = ()


def screen(text: str, *, rules: Container[str] = ALL) -> Screened:
    """Quarantine hostile text if `rules` holds GR-2, and strip forged markup if it holds GR-3."""
    return _screen(text, rules, _remembered_signals if len(text) <= _SHORT else _signals)


def screen_as_found(text: str, findings: tuple[str, ...], *, rules: Container[str]) -> Screened:
    """What `screen` would return, without the scan, given its findings under all the rules."""
    return _screen(text, rules, lambda *_: tuple(f for f in findings if f not in _REMOVALS))


def _screen(text: str, rules: Container[str], scan: Callable[..., tuple[str, ...]]) -> Screened:
    if "GR-2" not in rules and "GR-3" not in rules:
        return Screened(text)

    visible = strip_hidden(text)
    clean = strip_markers(visible)
    removed = []
    if visible != text:
        removed.append(_HIDDEN)
    if clean != visible:
        removed.append(_MARKER)

    # Stripping can join the halves of an order or take away its cover, so both forms are read.
    signals = scan(text, clean) if "GR-2" in rules else ()
    if "GR-3" not in rules:
        clean, removed = text, []
    return Screened(
        text=PLACEHOLDER if signals else clean,
        quarantined=bool(signals),
        stripped=bool(removed),
        findings=(*signals, *removed),
    )


def _signals(*forms: str) -> tuple[str, ...]:
    return tuple(find_signals(set(forms)))


# Short texts recur: a category in every row of a file, a title in every reply about its order.
_remembered_signals = lru_cache(maxsize=1024)(_signals)
