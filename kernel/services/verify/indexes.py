"""The columns that lists filter events by say what the events' bodies say."""

from collections.abc import Iterator
from typing import Any

from django.db.models.functions import Left

from kernel.clock import to_micros
from kernel.formats.events import canonical
from kernel.models import Event
from kernel.services.verify import Advance
from kernel.services.verify.tail import Tail, narrowed

# Past the end of `actor` in any body, even with every letter of the name escaped.
_OPENING = 2_500
_PAGE = 2_000


def index_faults(advance: Advance, tail: Tail | None) -> Iterator[str]:
    for page in _pages(tail):
        for _, chain, seq, at, action, actor, opening in page:
            indexed = canonical({"at": to_micros(at), "action": action, "actor": actor})[1:-1]
            if not opening.startswith(indexed, opening.find('"at":')):
                yield f"Event {seq} of {chain} is listed under another time, action or actor."
        advance(len(page))


def _pages(tail: Tail | None) -> Iterator[list[tuple[Any, ...]]]:
    events = Event.objects.values_list(
        "id", "chain", "seq", "at", "action", "actor", Left("body", _OPENING)
    )
    if tail:
        yield from map(list, narrowed(events, "chain", tail.chains))
        return
    page = list(events.order_by("id")[:_PAGE])
    while page:
        yield page
        page = list(events.order_by("id").filter(id__gt=page[-1][0])[:_PAGE])
