"""What on a rail needs an operator, and the safe things that an operator can do about it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from django.db.models import QuerySet

from kernel import lookup
from kernel.access import Actor, Role, require_role
from kernel.errors import ConflictError, UnavailableError
from kernel.models import Order, RailIncident, RailOrder, RailPayment, State
from kernel.orders.change import OrderChange
from kernel.rails.razorpay.config import configured_account
from kernel.rails.razorpay.failures import GatewayError
from kernel.rails.razorpay.opening import remote_order_find
from kernel.rails.razorpay.reconcile import order_reconcile
from kernel.rails.razorpay.records import changing, new_return_key
from kernel.text import check_text

Kind = RailIncident.Kind


class Action(StrEnum):
    ASK_AGAIN = "ask_again"
    REFUND = "refund"
    ADOPT_KEYS = "adopt_keys"
    RELEASE = "release"
    DISMISS = "dismiss"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Action.ASK_AGAIN: "Ask Razorpay again",
    Action.REFUND: "Refund the payer",
    Action.ADOPT_KEYS: "Continue under the new keys",
    Action.RELEASE: "End the order and release its hold",
    Action.DISMISS: "Mark as seen",
}


@dataclass(frozen=True)
class Attention:
    id: int
    kind: str
    title: str
    detail: str
    # Where the payer's money is now. Empty where the incident is not about a payment.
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
        money=_whereabouts(incident.payment),
        reference=incident.reference,
        order=incident.order,
        since=incident.created_at,
        actions=_actions(incident),
    )


def incident_act(*, actor: Actor, incident_id: int, action: str, reason: str = "") -> None:
    """Take one of the incident's `actions`. Releasing a hold takes a reason."""
    require_role(actor, Role.OPERATOR)
    reason = check_text(reason, param="reason", required=action == Action.RELEASE)
    incident = _offering(incident_id, action)
    if action == Action.ADOPT_KEYS:
        _check_same_account(incident.order)
    with changing(incident.order_id, actor) as change:
        incident = _offering(incident_id, action)
        change.note(
            "rail.operator_acted",
            act=action,
            kind=incident.kind,
            reference=incident.reference,
            reason=reason,
        )
        if step := _STEPS.get(Action(action)):
            step(change, incident)
        RailOrder.objects.filter(pk=incident.order_id).update(ask_at=change.now)
        change.save()
    if action in (Action.RELEASE, Action.DISMISS):
        return
    if failure := order_reconcile(incident.order_id):
        raise UnavailableError("rail_unavailable", f"{failure} Kavach will keep trying.")


def _offering(incident_id: int, action: str) -> RailIncident:
    incident = lookup.get(open_incidents(), incident_id)
    if action not in _actions(incident):
        offered = ", ".join(_actions(incident))
        raise ConflictError("action_not_offered", f"This incident offers: {offered}.", "action")
    return incident


def _actions(incident: RailIncident) -> tuple[Action, ...]:
    """Neither a hold that nobody can account for nor a payer's money can be dismissed."""
    cut_off = incident.kind in (Kind.KEYS_CHANGED, Kind.UNANSWERED)
    stuck = cut_off and not incident.order.final
    payment = incident.payment
    owed = payment is not None and _is_owed(payment)
    offered = {
        Action.ASK_AGAIN: True,
        Action.REFUND: owed and payment is not None and not payment.return_key,
        Action.ADOPT_KEYS: incident.kind == Kind.KEYS_CHANGED,
        Action.RELEASE: stuck,
        Action.DISMISS: not stuck and not owed,
    }
    return tuple(action for action, is_offered in offered.items() if is_offered)


def _is_owed(payment: RailPayment) -> bool:
    return payment.fate == RailPayment.Fate.STRAY and payment.returned < payment.amount


def _whereabouts(payment: RailPayment | None) -> str:
    if payment is None or payment.fate == RailPayment.Fate.SETTLED:
        return ""
    if payment.fate == RailPayment.Fate.UNCAPTURED:
        return "Not captured: Razorpay releases it to the payer within five days."
    if not _is_owed(payment):
        return "Refunded to the payer."
    return "Being refunded to the payer." if payment.return_key else "Taken, and not yet refunded."


def _check_same_account(order: Order) -> None:
    """Keys made anew for the same account still see its orders; another account's do not."""
    from kernel.rails.razorpay.gateway import Gateway

    try:
        with closing(Gateway(configured_account())) as gateway:
            found = remote_order_find(gateway, order)
    except GatewayError as failure:
        raise UnavailableError("rail_unavailable", str(failure)) from failure
    if found is None:
        raise ConflictError("other_account", "Razorpay does not show this order to the new keys.")


def _refund(change: OrderChange, incident: RailIncident) -> None:
    change.order.rail_payments.filter(pk=incident.payment_id or "").update(
        return_key=new_return_key()
    )


def _adopt_keys(change: OrderChange, incident: RailIncident) -> None:
    key_id = configured_account().key_id
    RailOrder.objects.filter(pk=incident.order_id).update(key_id=key_id)
    change.note("rail.keys_adopted", key_id=key_id)
    incident.delete()


def _release(change: OrderChange, incident: RailIncident) -> None:
    change.end(State.EXPIRED, "An operator ended it, as Razorpay could not be asked.")
    incident.delete()


def _dismiss(change: OrderChange, incident: RailIncident) -> None:
    incident.closed_at, incident.closed_by = change.now, change.actor.name
    incident.save()


_STEPS: dict[Action, Callable[[OrderChange, RailIncident], None]] = {
    Action.REFUND: _refund,
    Action.ADOPT_KEYS: _adopt_keys,
    Action.RELEASE: _release,
    Action.DISMISS: _dismiss,
}
