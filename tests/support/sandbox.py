"""Playing sandbox runs in the test's own process."""

from unittest import mock

from agents.lab.sandbox.options import SandboxOptions
from agents.lab.sandbox.report import run_report
from agents.lab.sandbox.runs import sandbox_run_create
from agents.lab.sellers.cast import SELLERS, STALLS
from agents.runs.execute import run_execute


def create(*, market=False, **options):
    """Opens only the shops that the run visits: stocking all of them takes longer than a run."""
    options = SandboxOptions(**{"seller": "seller_01", "seed": 1, **options})
    visited = STALLS if market else {options.seller}
    shops = [profile for id_, profile in (SELLERS | STALLS).items() if id_ in visited]
    with mock.patch("agents.lab.sandbox.setup._CAST", shops):
        return sandbox_run_create(options=options, market=market)


def finish(run):
    """The report, with `run` brought up to date."""
    run_execute(run_id=run.id)
    run.refresh_from_db()
    return run_report(run)


def play(**options):
    return finish(create(**options))


def phases(report):
    return [step.phase for step in report.story]
