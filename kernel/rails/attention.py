"""What on a rail needs an operator, and the safe things that an operator can do about it."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from kernel import lookup
from kernel.access import Actor, Role, require_role
from kernel.errors import ConflictError, UnavailableError
from kernel.models import Order, RailIncident
from kernel.orders.change import changing
from kernel.rails.incidents import Action, Remedies
from kernel.rails.installed import ADAPTERS
from kernel.rails.unallowed import UnallowedRemedies
from kernel.services.changes import covered
from kernel.text import check_text


@dataclass(frozen=True)
class Attention:
    id: int
    kind: str
    title: str
    detail: str
    # Where its money is now. Empty where the incident is not about a payment.
    money: str
    reference: str
    order: Order
    since: datetime
    actions: tuple[Action, ...]


def open_incidents() -> QuerySet[RailIncident]:
    """Oldest first."""
    return RailIncident.objects.filter(closed_at=None).select_related("order", "payment")


def needs_attention(*, limit: int = 200) -> list[Attention]:
    return [describe(incident) for incident in open_incidents()[:limit]]


def describe(incident: RailIncident) -> Attention:
    return Attention(
        id=incident.pk,
        kind=incident.kind,
        title=incident.get_kind_display(),
        detail=incident.detail,
        money=_remedies(incident).whereabouts(incident),
        reference=incident.reference,
        order=incident.order,
        since=incident.created_at,
        actions=_actions(incident),
    )


@covered()
def incident_act(*, actor: Actor, incident_id: int, action: str, reason: str = "") -> None:
    """Take one of the incident's `actions`. Releasing a hold takes a reason."""
    require_role(actor, Action(action).role if action in list(Action) else Role.OPERATOR)
    reason = check_text(reason, param="reason", required=action == Action.RELEASE)
    incident = _offering(incident_id, action)
    _remedies(incident).check(incident, Action(action))
    with changing(incident.order_id, actor) as change:
        incident = _offering(incident_id, action)
        change.note(
            "rail.operator_acted",
            act=action,
            kind=incident.kind,
            reference=incident.reference,
            reason=reason,
        )
        _remedies(incident).apply(change, incident, Action(action))
        change.save()
    if action not in (Action.ASK_AGAIN, Action.REFUND, Action.ADOPT_KEYS):
        return
    if failure := ADAPTERS[incident.order.rail].reconcile(incident.order_id):
        raise UnavailableError("rail_unavailable", f"{failure} Kavach will keep trying.")


def _offering(incident_id: int, action: str) -> RailIncident:
    incident = lookup.get(open_incidents(), incident_id)
    if action not in _actions(incident):
        offered = ", ".join(_actions(incident))
        raise ConflictError("action_not_offered", f"This incident offers: {offered}.", "action")
    return incident


def _remedies(incident: RailIncident) -> Remedies:
    if incident.kind == RailIncident.Kind.UNALLOWED:
        return UnallowedRemedies()
    return ADAPTERS[incident.order.rail].remedies


def _actions(incident: RailIncident) -> tuple[Action, ...]:
    offered = _remedies(incident).offered(incident)
    return tuple(action for action in Action if action in offered)
