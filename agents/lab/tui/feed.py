"""The terminal's side of a run: working it in the background, and reading what it has stored."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from threading import Thread

from django.db import connection

from agents.lab.sandbox.options import SandboxOptions
from agents.lab.sandbox.report import RunReport, run_report
from agents.lab.sandbox.runs import sandbox_run_create
from agents.runs.execute import run_execute
from kernel.audit.chains import chain_name
from kernel.models import Event

POLL_SECONDS = 0.1


def run_watch(*, options: SandboxOptions) -> Iterator[tuple[RunReport, list[Event]]]:
    """Start a run, and yield it with its new audit events until there is nothing more to do."""
    run = sandbox_run_create(options=options)
    work = _work_in_background(run.id)
    seen: set[int] = set()
    while True:
        finished = work.done()
        report = run_report(run)
        events = [event for event in _events(report) if event.pk not in seen]
        seen.update(event.pk for event in events)
        yield report, events
        if finished:
            return work.result()
        time.sleep(POLL_SECONDS)


def _events(report: RunReport) -> list[Event]:
    chains = [chain_name("errand", report.errand_id)] if report.errand_id else []
    if report.order:
        chains.append(chain_name("order", report.order.id))
    return list(Event.objects.filter(chain__in=chains).order_by("pk"))


def _work_in_background(run_id: str) -> Future[None]:
    """On a daemon thread, so that quitting never waits for a slow model."""
    work: Future[None] = Future()

    def execute() -> None:
        try:
            run_execute(run_id=run_id)
        except Exception as error:
            work.set_exception(error)
        else:
            work.set_result(None)
        finally:
            connection.close()

    Thread(target=execute, name=f"run {run_id}", daemon=True).start()
    return work
