"""GR-1 to GR-3: what seller text goes through before a buyer reads it. Pure, with no Django."""

from kernel.firewall.marking import UNTRUSTED_NOTICE, is_marked, mark_untrusted
from kernel.firewall.screening import ALL, PLACEHOLDER, Screened, screen

__all__ = [
    "ALL",
    "PLACEHOLDER",
    "UNTRUSTED_NOTICE",
    "Screened",
    "is_marked",
    "mark_untrusted",
    "screen",
]
