"""Handing runs to workers. A message only says "look now", and the sweep covers for lost ones."""

from functools import partial

from django.db import transaction
from django.db.models import Exists, OuterRef

from agents.jobs import job_send
from agents.models.runs import Run, Visit
from agents.runs.execute import run_follow_order
from agents.runs.leases import QUEUE_PATIENCE
from kernel import clock
from kernel.models.orders import FINAL

ADVANCE = "agents.runs.advance"
VISIT = "agents.runs.visit"
_SWEEP_BATCH = 200


def run_enqueue(run: Run) -> None:
    transaction.on_commit(partial(job_send, ADVANCE, run.pk))


def visit_enqueue(visit_id: int) -> None:
    job_send(VISIT, visit_id)


def run_sweep() -> None:
    """Queue the runs that nobody is working on, and finish those whose order has ended."""
    now, unfinished = clock.now(), Run.objects.filter(done=False).order_by("due_at")
    in_hand = Visit.objects.filter(run=OuterRef("pk"), due_at__gt=now).exclude(lease="")
    stalled = unfinished.filter(~Exists(in_hand), exit="", due_at__lte=now)
    for run_id in stalled.values_list("pk", flat=True)[:_SWEEP_BATCH]:
        stalled.filter(pk=run_id).update(lease="", due_at=now + QUEUE_PATIENCE)
        job_send(ADVANCE, run_id)
    answered = unfinished.filter(order__state__in=FINAL)
    for run_id in answered.values_list("pk", flat=True)[:_SWEEP_BATCH]:
        run_follow_order(run_id=run_id)
