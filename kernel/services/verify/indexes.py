"""The columns that lists filter events by say what the events' bodies say."""

from collections.abc import Iterator

from django.db.models.functions import Left

from kernel.clock import to_micros
from kernel.formats.events import canonical
from kernel.models import Event
from kernel.services.verify import Advance

# Past the end of `actor` in any body, even with every letter of the name escaped.
_OPENING = 2_500
_PAGE = 2_000


def index_faults(advance: Advance) -> Iterator[str]:
    events = Event.objects.order_by("id").values_list(
        "id", "chain", "seq", "at", "action", "actor", Left("body", _OPENING)
    )
    page = list(events[:_PAGE])
    while page:
        for _, chain, seq, at, action, actor, opening in page:
            indexed = canonical({"at": to_micros(at), "action": action, "actor": actor})[1:-1]
            if not opening.startswith(indexed, opening.find('"at":')):
                yield f"Event {seq} of {chain} is listed under another time, action or actor."
        advance(len(page))
        page = list(events.filter(id__gt=page[-1][0])[:_PAGE])
