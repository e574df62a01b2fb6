"""Playing sandbox runs in the test's own process."""

from agents.runs.execute import run_execute
from agents.runs.report import run_report
from agents.sandbox.options import SandboxOptions
from agents.sandbox.runs import sandbox_run_create


def create(*, market=False, **options):
    options = {"seller": "seller_01", "seed": 1, **options}
    return sandbox_run_create(options=SandboxOptions(**options), market=market)


def finish(run):
    """The report, with `run` brought up to date."""
    run_execute(run_id=run.id)
    run.refresh_from_db()
    return run_report(run)


def play(**options):
    return finish(create(**options))


def phases(report):
    return [step.phase for step in report.story]
