"""Making a prompt fit a small context, at the cost of sellers' text and of nothing else."""

import re

from kernel.firewall import mark_untrusted

_OPEN, _CLOSE = mark_untrusted("|").split("|")
# Marked text holds no `<` of its own.
_MARKED = re.compile(f"(?<={_OPEN})([^<]*)(?={_CLOSE})")
_CUT = " [cut]"


def fitted(data: str, room: int) -> str | None:
    """`data` in `room` bytes, with its longest marked texts cut. None if that is not enough."""
    parts = _MARKED.split(data)  # the odd ones are sellers'
    room -= sum(map(_size, parts[::2]))
    shortest_first = sorted(range(1, len(parts), 2), key=lambda at: _size(parts[at]))
    for done, at in enumerate(shortest_first):
        share = room // (len(shortest_first) - done)
        if _size(parts[at]) > share:
            kept = parts[at].encode()[: max(share - len(_CUT), 0)]
            parts[at] = kept.decode(errors="ignore") + _CUT
        room -= _size(parts[at])
    return "".join(parts) if room >= 0 else None


def _size(text: str) -> int:
    return len(text.encode())
