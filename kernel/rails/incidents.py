"""Raising an incident, and what an operator may do about one on any rail."""

from enum import StrEnum

from kernel.access import Role
from kernel.models import RailIncident, RailPayment, State
from kernel.orders.change import OrderChange

Kind = RailIncident.Kind
# The rail cannot be asked about the order.
CUT_OFF = (Kind.KEYS_CHANGED, Kind.UNANSWERED)


class Action(StrEnum):
    ASK_AGAIN = "ask_again"
    REFUND = "refund"
    ADOPT_KEYS = "adopt_keys"
    RELEASE = "release"
    DISMISS = "dismiss"
    RECOVERED = "recovered"
    ACCEPT = "accept"
    PIN_TOO = "pin_too"
    PIN_INSTEAD = "pin_instead"
    KEEP_PIN = "keep_pin"

    @property
    def role(self) -> Role:
        return Role.OWNER if self in _FOR_OWNERS else Role.OPERATOR

    @property
    def label(self) -> str:
        return _LABELS[self]


_FOR_OWNERS = (Action.RECOVERED, Action.ACCEPT, Action.PIN_TOO, Action.PIN_INSTEAD, Action.KEEP_PIN)
_LABELS = {
    Action.ASK_AGAIN: "Ask the rail again",
    Action.REFUND: "Refund the payer",
    Action.ADOPT_KEYS: "Continue under the new keys",
    Action.RELEASE: "End the order and release its hold",
    Action.DISMISS: "Mark as seen",
    Action.RECOVERED: "The shop gave it back",
    Action.ACCEPT: "Accept the charge",
    Action.PIN_TOO: "Allow this id too",
    Action.PIN_INSTEAD: "Allow only this id",
    Action.KEEP_PIN: "It was right to decline",
}


class Remedies:
    """Asking again, releasing and dismissing. A rail with more to offer extends it."""

    def offered(self, incident: RailIncident) -> set[Action]:
        """A hold that nobody can account for cannot be dismissed."""
        stuck = incident.kind in CUT_OFF and not incident.order.final
        return {Action.ASK_AGAIN, Action.RELEASE if stuck else Action.DISMISS}

    def whereabouts(self, incident: RailIncident) -> str:
        """A sentence on where the incident's money is now, if it is about any."""
        return ""

    def check(self, incident: RailIncident, action: Action) -> None:
        """Raise if the service says that the action is unsafe. Called outside any transaction."""

    def apply(self, change: OrderChange, incident: RailIncident, action: Action) -> None:
        if action == Action.RELEASE:
            change.end(State.EXPIRED, "An operator ended it, as its rail could not be asked.")
            incident.delete()
        elif action == Action.DISMISS:
            incident_close(change, incident)


def incident_close(change: OrderChange, incident: RailIncident) -> None:
    incident.closed_at, incident.closed_by = change.now, change.actor.name
    incident.save()


def incident_raise(
    change: OrderChange,
    kind: RailIncident.Kind,
    detail: str,
    *,
    reference: str = "",
    payment: RailPayment | None = None,
) -> bool:
    """Whether it is news. The same incident is raised once, however often it is seen."""
    _, is_new = RailIncident.objects.get_or_create(
        order=change.order,
        kind=kind,
        reference=reference,
        defaults={"detail": detail, "payment": payment, "created_at": change.now},
    )
    if is_new:
        change.note("rail.incident", kind=kind, reference=reference, detail=detail)
    return is_new
