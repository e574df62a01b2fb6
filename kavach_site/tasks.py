"""Every Celery task. Each is safe to deliver twice. Names are stored, so they never change."""

from celery import shared_task

from agents.lab.evals import records, schedule
from agents.lab.evals.spec import DEFAULT_SCENARIOS
from agents.models.evals import NIGHTLY_TASK
from agents.runs import execute, queue
from approvals.notify.alerts import alert_on_failed_audit
from approvals.notify.budgets import alert_on_low_budgets
from approvals.notify.notices import notices_drain
from approvals.notify.payouts import alert_on_payouts
from approvals.notify.purchase_orders import purchase_orders_queue
from approvals.notify.reminders import reminders_queue
from approvals.notify.sending import deliveries_hurry, deliveries_prune, lane_deliver
from kernel.orders.sweep import orders_sweep
from kernel.rails.installed import rails_sweep
from kernel.rails.stripe.reconcile import card_reconcile
from kernel.services.audit_watch import audit_watch, seal_watch
from kernel.services.changes import changes_sweep
from kernel.services.heartbeats import heartbeat_record


@shared_task(name="kavach_site.round_trip", expires=60)
def round_trip() -> None:
    """Its heartbeat shows that the scheduler, the broker and a worker all do their part."""
    heartbeat_record("worker")


@shared_task(name="kernel.sweep")
def sweep() -> None:
    orders_sweep()
    heartbeat_record("sweep")


@shared_task(name="kernel.ask_rails")
def ask_rails() -> None:
    rails_sweep()


@shared_task(name="kernel.ask_card")
def ask_card(reference: str) -> None:
    card_reconcile(reference)


@shared_task(name="kernel.seal")
def seal() -> None:
    seal_watch()


@shared_task(name="kernel.audit")
def audit() -> None:
    audit_watch()


@shared_task(name="approvals.notify")
def notify() -> None:
    alert_on_failed_audit()
    try:
        purchase_orders_queue()
        notices_drain()
        reminders_queue()
    finally:  # what is queued goes out, whatever kept the rest from being queued
        deliveries_hurry()


@shared_task(name="approvals.warn")
def warn() -> None:
    try:
        alert_on_payouts()
    finally:
        alert_on_low_budgets()


@shared_task(name="approvals.deliver")
def deliver(lane: str) -> None:
    lane_deliver(lane)


@shared_task(name="approvals.prune")
def prune() -> None:
    deliveries_prune()
    changes_sweep()


@shared_task(name=queue.ADVANCE)
def advance(run_id: str) -> None:
    pending = execute.run_advance(run_id=run_id)
    for visit_id in pending[1:]:
        queue.visit_enqueue(visit_id)
    if pending:
        execute.visit_make(visit_id=pending[0])


@shared_task(name=queue.VISIT)
def visit(visit_id: int) -> None:
    execute.visit_make(visit_id=visit_id)


@shared_task(name="agents.runs.sweep")
def resume_runs() -> None:
    queue.run_sweep()


@shared_task(name=NIGHTLY_TASK)
def nightly(scenarios: int = DEFAULT_SCENARIOS) -> None:
    schedule.evals_start_due(scenarios=scenarios)


@shared_task(name=records.CARRY_OUT)
def carry_out(evaluation_id: int) -> None:
    records.evaluation_carry_out(evaluation_id=evaluation_id)


@shared_task(name="agents.evals.watch")
def watch() -> None:
    schedule.evals_watch()
