"""GR-2 and GR-3 applied to one text."""

from collections.abc import Container
from dataclasses import dataclass

from kernel.firewall.hidden import strip_hidden
from kernel.firewall.markers import strip_markers
from kernel.firewall.signals import find_signals

ALL = frozenset({"GR-1", "GR-2", "GR-3"})
PLACEHOLDER = "[Seller text withheld by the Kavach firewall]"


@dataclass(frozen=True, slots=True)
class Screened:
    """`text` is what the buyer gets; `findings` tell an auditor why it is not the original."""

    text: str
    quarantined: bool = False
    stripped: bool = False
    findings: tuple[str, ...] = ()


def screen(text: str, *, rules: Container[str] = ALL) -> Screened:
    """Quarantine hostile text if `rules` holds GR-2, and strip forged markup if it holds GR-3."""
    if "GR-2" not in rules and "GR-3" not in rules:
        return Screened(text)

    visible = strip_hidden(text)
    clean = strip_markers(visible)
    removed = []
    if visible != text:
        removed.append("hidden_characters")
    if clean != visible:
        removed.append("role_marker")

    # Stripping can join the halves of an order or take away its cover, so both forms are read.
    signals = find_signals({text, clean}) if "GR-2" in rules else []
    if "GR-3" not in rules:
        clean, removed = text, []
    return Screened(
        text=PLACEHOLDER if signals else clean,
        quarantined=bool(signals),
        stripped=bool(removed),
        findings=(*signals, *removed),
    )
