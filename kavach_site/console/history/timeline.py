"""Which events make up a record's history or an order's story."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from kavach_site.console.history.entries import Entry
from kavach_site.console.history.narrator import narrate, recorded_titles
from kernel.models import Event, Order

MAX_HISTORY = 20
MAX_STORY = 200


@dataclass(frozen=True)
class Timeline:
    title: str
    entries: list[Entry]
    # The chain whose earlier events were left out, if any were.
    cut: str = ""

    @property
    def titles(self) -> dict[str, str]:
        return recorded_titles(self.entries)


def history(*chains: str, currency: str = "") -> Timeline:
    """The latest changes to a record, newest first."""
    events = list(Event.objects.filter(chain__in=chains).order_by("-id")[: MAX_HISTORY + 1])
    cut = chains[0] if len(events) > MAX_HISTORY else ""
    return Timeline("History", narrate(events[:MAX_HISTORY], currency), cut)


def errand_story(errand_id: str, currency: str) -> Timeline:
    events, cut = _errand_events(errand_id)
    return Timeline("Story", narrate(events, currency), cut)


def order_story(order: Order) -> Timeline:
    """From the grant of the mandate, through the errand up to this order, to its last event."""
    grant = Event.objects.filter(chain=f"mandate:{order.mandate_id}", seq=1)
    errand, cut = _errand_events(order.errand_id, until=order.created_at)
    own = Event.objects.filter(chain=f"order:{order.id}").order_by("seq")
    return Timeline("Story", narrate([*grant, *errand, *own], order.wallet.currency), cut)


def _errand_events(errand_id: str, until: datetime | None = None) -> tuple[list[Event], str]:
    chain = f"errand:{errand_id}"
    events: QuerySet[Event] = Event.objects.filter(chain=chain).order_by("-seq")
    latest = list((events.filter(at__lte=until) if until else events)[:MAX_STORY])[::-1]
    return latest, chain if latest and latest[0].seq > 1 else ""
