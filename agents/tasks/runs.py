from celery import shared_task

from agents.runs import execute, queue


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
def sweep() -> None:
    queue.run_sweep()
