from celery import shared_task

from agents.evals import records, schedule
from agents.evals.spec import DEFAULT_SCENARIOS
from agents.models.evals import NIGHTLY_TASK


@shared_task(name=NIGHTLY_TASK)
def nightly(scenarios: int = DEFAULT_SCENARIOS) -> None:
    schedule.evals_start_due(scenarios=scenarios)


@shared_task(name=records.CARRY_OUT)
def carry_out(evaluation_id: int) -> None:
    records.evaluation_carry_out(evaluation_id=evaluation_id)


@shared_task(name="agents.evals.watch")
def watch() -> None:
    schedule.evals_watch()
