from celery import shared_task

from agents.evals import records, schedule
from agents.evals.spec import DEFAULT_SCENARIOS
from agents.models.evals import EVALS_QUEUE, NIGHTLY_TASK


@shared_task(name=NIGHTLY_TASK, queue=EVALS_QUEUE)
def nightly(scenarios: int = DEFAULT_SCENARIOS) -> None:
    schedule.evals_start_due(scenarios=scenarios)


@shared_task(name=records.CARRY_OUT, queue=EVALS_QUEUE)
def carry_out(evaluation_id: int) -> None:
    records.evaluation_carry_out(evaluation_id=evaluation_id)


# On the default queue, since it must speak up when nobody serves the other.
@shared_task(name="agents.evals.watch")
def watch() -> None:
    schedule.evals_watch()
