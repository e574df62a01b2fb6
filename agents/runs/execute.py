"""Moving a run along. Each function may be called at any time, by any number of workers.

A run opens, its visits are made, and whoever finishes the last visit closes it. Nobody waits.
"""

import time
from collections.abc import Callable
from datetime import timedelta

from django.db.models import Exists, OuterRef

from agents.llm import BudgetSpentError, ModelConfigError
from agents.models.runs import Run, Visit
from agents.runs.closing import run_abandon, run_close, tell_order
from agents.runs.leases import MODEL_TERM, SCRIPTED_TERM, Lease, leased
from agents.runs.opening import run_open
from agents.runs.plan import Plan
from agents.runs.shopping import Shopping, outcome_of, visit_abandon
from kernel.errors import KavachError, UnavailableError

MAX_ATTEMPTS = 3
GIVEN_UP = f"The work broke off {MAX_ATTEMPTS} times; the worker's log has the cause."

_VISITS = Visit.objects.filter(run=OuterRef("pk"))
_POLL_SECONDS = 0.2


def run_execute(*, run_id: str) -> None:
    """Do all of it here, without Celery, and return once it has an exit."""
    while True:
        for visit_id in run_advance(run_id=run_id):
            visit_make(visit_id=visit_id)
        if not Run.objects.filter(pk=run_id, exit="").exists():
            return
        time.sleep(_POLL_SECONDS)  # Another process holds a part of it.


def run_advance(*, run_id: str) -> list[int]:
    """Open the run or close it, if it is ready for either. Gives the visits still to be made."""
    _attempt(run_id, _open, unopened=True)
    pending = list(Visit.objects.filter(run_id=run_id, done=False).values_list("pk", flat=True))
    if not pending:
        _attempt(run_id, run_close, unopened=False)
    return pending


def visit_make(*, visit_id: int) -> None:
    run = Run.objects.filter(visits=visit_id).only("plan").first()
    if run is None:
        return
    with leased(Visit.objects.all(), visit_id, _term(run)) as lease:
        if lease and lease.row.attempts > MAX_ATTEMPTS:
            visit_abandon(lease, GIVEN_UP)
        elif lease:
            try:
                Shopping(lease).carry_out()
            except ModelConfigError as error:
                visit_abandon(lease, error.message)
    _attempt(run.pk, run_close, unopened=False)


def run_follow_order(*, run_id: str) -> None:
    """Continue the story of a run whose order was left waiting."""
    with leased(Run.objects.filter(exit="ordered"), run_id, SCRIPTED_TERM) as lease:
        if lease and lease.row.order:
            tell_order(lease, lease.row.order)


def _open(lease: Lease[Run]) -> None:
    if not run_open(lease, Plan.model_validate(lease.row.plan)):
        run_abandon(
            lease, "walked_away", "No seller has anything that fits the goal and the budget."
        )


def _attempt(run_id: str, work: Callable[[Lease[Run]], None], *, unopened: bool) -> None:
    ready = Run.objects.filter(~Exists(_VISITS) if unopened else Exists(_VISITS), exit="")
    ready = ready.filter(~Exists(_VISITS.filter(done=False)))
    run = ready.filter(pk=run_id).only("plan").first()
    if run is None:
        return
    with leased(ready, run_id, _term(run) if unopened else SCRIPTED_TERM) as lease:
        if lease is None:
            return
        if lease.row.attempts > MAX_ATTEMPTS:
            run_abandon(lease, "failed", GIVEN_UP)
            return
        try:
            work(lease)
        except UnavailableError:
            raise  # It may work later, and the sweep will try.
        except (KavachError, BudgetSpentError) as error:
            exit, rules = outcome_of(error)
            run_abandon(lease, exit, str(error), rules)


def _term(run: Run) -> timedelta:
    return MODEL_TERM if run.plan["buyer"] == "llm" else SCRIPTED_TERM
