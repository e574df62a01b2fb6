"""What needs a person's attention, and the safe, logged thing to do about each."""

from collections.abc import Iterator
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet, Value

from agents.jobs import job_send
from agents.lab.evals.schedule import evals_in_trouble
from agents.models import Run
from approvals.cards.card import Card
from approvals.changes import change_path
from approvals.models import Delivery
from approvals.notify.manage import delivery_retry
from approvals.selectors import short_of_approvers, undelivered
from kavach_site.console.common.concern import Concern, Kind
from kavach_site.console.common.display import url_of
from kavach_site.console.payout_concerns import PAYOUT_KINDS
from kavach_site.operations.health import health_measure
from kernel import clock
from kernel.access import Actor, Role, require_role
from kernel.errors import UnavailableError
from kernel.models import ChangeRequest, Event, Fulfilment, Heartbeat, Mandate, Order, RailIncident
from kernel.money import format_amount
from kernel.orders.fulfilment_status import fulfilment_sentence, overdue_fulfilments
from kernel.orders.purchase_orders import purchase_order_reissue
from kernel.orders.sweep import orders_sweep
from kernel.orders.waiting import waiting_orders
from kernel.rails import attention as rail
from kernel.services.audit_watch import REQUESTED
from kernel.services.changes import changes_pending
from kernel.services.journal import journal_note
from kernel.services.lone_changes import lone_change_see, lone_changes_unseen
from kernel.services.mandates import mandates_in_force

# The sweep comes every few seconds, so a hold this far past its deadline is stuck.
_GRACE = timedelta(minutes=1)
_RUNS_WITHIN = timedelta(days=7)
_RUN_SEEN = "run.failure_seen"
_CHECK_TASKS = {"audit": "kernel.audit", "seal": "kernel.seal"}


def _note(actor: Actor, action: str, **data: object) -> None:
    require_role(actor, Role.OPERATOR)
    journal_note(actor=actor, action=action, **data)


def _check(beat: Heartbeat) -> Concern:
    actions = {"again": "Run it again"} if beat.name in _CHECK_TASKS else {}
    return Concern(f"The last {beat.name} job failed", beat.detail, beat.at, actions)


def _check_again(actor: Actor, beat: Heartbeat, action: str, reason: str) -> str:
    check_request(actor=actor, job=beat.name, reason=reason)
    return "A worker will run it again. It leaves this list only when it passes."


def check_request(*, actor: Actor, job: str, reason: str) -> None:
    """The audit job finds the request in the log, and then checks the whole of it."""
    _note(actor, REQUESTED, job=job, reason=reason)
    if not job_send(_CHECK_TASKS[job]):
        raise UnavailableError("queue_unavailable", "The job queue cannot be reached.")


def _overdue() -> QuerySet[Order]:
    return waiting_orders().filter(deadline__lte=clock.now() - _GRACE)


def _hold(order: Order) -> Concern:
    return Concern(
        f"{format_amount(order.total, order.currency)} is still held past its deadline",
        f"Nobody can approve {order.id} any more, and the sweep has not released it.",
        order.deadline or order.changed_at,
        {"expire": "Expire overdue orders"},
        url_of(order),
        order.sandbox,
    )


def _expire(actor: Actor, order: Order, action: str, reason: str) -> str:
    _note(actor, "sweep.requested", order=order.id, reason=reason)
    return f"Overdue orders expired and their holds released: {orders_sweep()}."


def _shortfall(order: Order) -> Concern:
    card = Card(order)
    return Concern(
        card.headline, card.shortfall, order.created_at, {}, url_of(order), order.sandbox
    )


def _incident(incident: RailIncident) -> Concern:
    told = rail.describe(incident)
    actions = {action.value: action.label for action in told.actions}
    detail = f"{told.detail} {told.money}"
    order, role = told.order, told.actions[0].role
    return Concern(told.title, detail, told.since, actions, url_of(order), order.sandbox, role)


def _incident_act(actor: Actor, incident: RailIncident, action: str, reason: str) -> str:
    rail.incident_act(actor=actor, incident_id=incident.pk, action=action, reason=reason)
    return "Done, and noted in the order's story."


def _failed_runs() -> QuerySet[Run]:
    since = clock.now() - _RUNS_WITHIN
    seen = Event.objects.filter(chain="installation:1", action=_RUN_SEEN, at__gte=since)
    # Ids start with the time, so this reads one week of the primary key and no more.
    recent = Run.objects.filter(pk__gte=f"run_{clock.to_micros(since) // 1000:011x}", exit="failed")
    unseen = recent.exclude(pk__in=[event.data["run"] for event in seen])
    return unseen.select_related("mandate__wallet").order_by("-pk")


def _run(run: Run) -> Concern:
    return Concern(
        f"A run of {run.agent_id} failed",
        run.closing[-1].get("detail", "") if run.closing else "",
        run.created_at,
        {"seen": "Mark as seen"},
        url_of(run),
        run.mandate.wallet.sandbox,
    )


def _run_seen(actor: Actor, run: Run, action: str, reason: str) -> str:
    _note(actor, _RUN_SEEN, run=run.id, reason=reason)
    return "The run was marked as seen."


def _delivery(delivery: Delivery) -> Concern:
    retrying = " Kavach keeps trying." if delivery.status == Delivery.Status.PENDING else ""
    return Concern(
        f"{delivery.event} has not reached {delivery.to}",
        f"{delivery.error}{retrying}",
        delivery.created_at,
        {"retry": "Send it again now"},
        url_of(delivery.order) if delivery.order else "",
        delivery.order is not None and delivery.order.sandbox,
    )


def _retry(actor: Actor, delivery: Delivery, action: str, reason: str) -> str:
    delivery_retry(actor=actor, delivery_id=delivery.id)
    return "It will be sent again now."


def _silence(fulfilment: Fulfilment) -> Concern:
    order = fulfilment.order
    return Concern(
        f"No news of {fulfilment.number} from {order.seller_id}",
        f"{fulfilment_sentence(order)} Ask the supplier, or receive or close it on its page.",
        fulfilment.changed_at,
        {"resend": "Send it again"},
        url_of(order),
    )


def _resend(actor: Actor, fulfilment: Fulfilment, action: str, reason: str) -> str:
    purchase_order_reissue(actor=actor, order_id=fulfilment.order_id)
    return "It was issued again, and the earlier link has ended."


def _debt(fulfilment: Fulfilment) -> Concern:
    order = fulfilment.order
    return Concern(
        f"{order.seller_id} owes {format_amount(fulfilment.owed, order.currency)}",
        f"Goods of {fulfilment.number} did not come, and their price may have been paid. "
        "Record the repayment on the order's page once it is back.",
        fulfilment.changed_at,
        {},
        url_of(order),
        order.sandbox,
    )


def _change(change: ChangeRequest) -> Concern:
    detail = f"{change.asked_by} asked for this. Nothing has changed yet."
    return Concern(change.title, detail, change.created_at, {}, change_path(change))


def _lone_change(change: ChangeRequest) -> Concern:
    detail = f"{change.asked_by} made this change, and nobody else confirmed it."
    actions, path = {"seen": "Mark as seen"}, change_path(change)
    return Concern(change.title, detail, change.created_at, actions, path, role=Role.OWNER)


def _lone_change_seen(actor: Actor, change: ChangeRequest, action: str, reason: str) -> str:
    lone_change_see(actor=actor, change_id=change.id)
    return "The change was marked as seen."


def _mandates_of_leavers() -> QuerySet[Mandate]:
    left = User.objects.filter(is_active=False).values("username")
    return mandates_in_force().filter(granted_by__in=left).select_related("wallet").order_by("id")


def _orphan(mandate: Mandate) -> Concern:
    return Concern(
        f"{mandate.agent_id} can still spend on the word of {mandate.granted_by}",
        "Their account was deactivated. An owner should revoke this mandate, and grant it again "
        "if it is still wanted.",
        mandate.granted_at,
        {},
        url_of(mandate),
        mandate.wallet.sandbox,
    )


KINDS = {
    "check": Kind(
        "Failed checks", lambda: Heartbeat.objects.filter(ok=False), _check, _check_again
    ),
    "change": Kind(
        "Changes that wait for an owner", lambda: changes_pending().order_by("id"), _change
    ),
    "alone": Kind(
        "Changes made alone, in the last 7 days",
        lambda: lone_changes_unseen().order_by("-id"),
        _lone_change,
        _lone_change_seen,
        asks_why=False,
    ),
    "hold": Kind("Stuck holds", _overdue, _hold, _expire),
    "approvers": Kind(
        "Orders with too few approvers",
        lambda: short_of_approvers().select_related("seller"),
        _shortfall,
    ),
    "payment": Kind("Payments", rail.open_incidents, _incident, _incident_act),
    **PAYOUT_KINDS,
    "supplier": Kind(
        "Silent suppliers",
        lambda: overdue_fulfilments().select_related("order").order_by("changed_at"),
        _silence,
        _resend,
        asks_why=False,
    ),
    "owed": Kind(
        "Owed by suppliers",
        lambda: Fulfilment.objects.filter(owed__gt=0).select_related("order").order_by("id"),
        _debt,
    ),
    "leaver": Kind("Mandates of people who have left", _mandates_of_leavers, _orphan),
    "run": Kind("Failed runs, in the last 7 days", _failed_runs, _run, _run_seen),
    "notice": Kind(
        "Undelivered notices",
        lambda: undelivered().select_related("order").order_by("-created_at"),
        _delivery,
        _retry,
        asks_why=False,
    ),
}


def concerns_count() -> int:
    """Every page's sidebar shows it, so one statement counts all the kinds."""
    first, *others = (kind.rows().order_by().values(one=Value(1)) for kind in KINDS.values())
    return first.union(*others, all=True).count() + len(evals_in_trouble())


def stalls() -> Iterator[str]:
    """Background work that has stopped. Failed jobs are listed with their own action."""
    return (problem for problem in health_measure().problems if not problem.endswith("failed."))
