"""While two-person control was on, every covered change had its second person."""

from bisect import bisect_left
from collections.abc import Iterator

from django.contrib.auth.models import User
from django.db.models import QuerySet

from kernel.audit.covered import RULES, Act, is_covered
from kernel.models import Control, Event
from kernel.services.verify.tail import Tail, narrowed

_SWITCHES = ("control.switched_on", "control.switched_off")


def control_faults(tail: Tail | None) -> Iterator[str]:
    events = Event.objects.filter(chain="installation:1", action__in=_SWITCHES).order_by("seq")
    switches: dict[str, list[Event]] = {name: [] for name in Control.Name.values}
    for event in events:
        switches.get(event.data["after"]["control"].replace("-", "_"), []).append(event)
    for name in Control.Name:
        if Control.is_on(name) != _left_on(switches[name]):
            yield f"The control {name} is not as the installation's events record."
    if two_person := switches[Control.Name.TWO_PERSON]:
        for some in narrowed(Event.objects.all(), "chain", tail.chains if tail else None):
            yield from _unconfirmed(some, two_person)


def _left_on(switches: list[Event]) -> bool:
    return bool(switches) and switches[-1].action == "control.switched_on"


def _unconfirmed(events: QuerySet[Event], switches: list[Event]) -> Iterator[str]:
    times = [switch.at for switch in switches]
    for event in events.filter(action__in=RULES, at__gt=times[0]).order_by("id").iterator():
        act = Act(event.chain, event.action, event.actor, event.data)
        if not (_left_on(switches[: bisect_left(times, event.at)]) and act.by_a_person):
            continue
        try:
            if is_covered(act) and not _confirmed(event):
                yield (
                    f"Event {event} ({event.action}, by {event.actor}) had no second person, "
                    "although two-person control was on."
                )
        except (LookupError, User.DoesNotExist):
            yield f"Event {event} ({event.action}) does not say what was changed."


def _confirmed(event: Event) -> bool:
    """A confirmation lists the events that it allowed, so it cannot serve for any other."""
    confirmations = Event.objects.filter(
        chain=f"change:{event.data.get('change')}", action="change.confirmed"
    )
    return any(
        each.actor != event.actor and [event.chain, event.seq] in each.data["events"]
        for each in confirmations
    )
