"""A worker that dies at the worst moments. Time passes by moving the leases' ends."""

from unittest import mock

import pytest
from celery import current_app

from agents.lab.sandbox.report import run_report
from agents.models import Run, Visit
from agents.runs import queue
from agents.runs.execute import MAX_ATTEMPTS, run_advance, run_execute, visit_make
from agents.runs.kernel_client import KernelClient
from kernel import clock
from kernel.models import LedgerEntry, Order
from tests.support.sandbox import create, finish, phases

pytestmark = pytest.mark.django_db


class Died(BaseException):
    pass


def leases_run_out():
    Run.objects.update(due_at=clock.now())
    Visit.objects.update(due_at=clock.now())


def die_after(call, run):
    real = getattr(KernelClient, call)

    def then_die(*args, **kwargs):
        real(*args, **kwargs)
        raise Died

    with mock.patch.object(KernelClient, call, then_die), pytest.raises(Died):
        run_execute(run_id=run.id)


def swept():
    with mock.patch.object(current_app, "send_task") as send:
        queue.run_sweep()
    return [call.args[1][0] for call in send.call_args_list]


@pytest.mark.parametrize("call", ["open", "search", "offer", "bill", "submit"])
def test_a_run_is_finished_later_and_buys_once(call):
    run = create()
    die_after(call, run)
    assert swept() == []

    leases_run_out()

    assert swept() == [run.id]
    report = finish(run)
    assert (report.order.state, Order.objects.count()) == ("SETTLED", 1)
    assert LedgerEntry.objects.get(kind="payment").amount == report.spent
    assert phases(report).count("checkout") == 1


def test_a_worker_given_up_for_dead_changes_nothing_when_it_wakes():
    run, real = create(), KernelClient.search
    (visit_id,) = run_advance(run_id=run.id)
    finished = []

    def overtaken(*args):
        leases_run_out()
        with mock.patch.object(KernelClient, "search", real):
            finished.append(finish(run))
        return real(*args)

    with mock.patch.object(KernelClient, "search", overtaken):
        visit_make(visit_id=visit_id)

    assert [run_report(run)] == finished
    assert Order.objects.count() == 1


@pytest.mark.parametrize(
    ("call", "exit"), [("open", "failed"), ("offer", "failed"), ("submit", "ordered")]
)
def test_work_that_keeps_dying_is_given_up_but_an_order_is_never_disowned(call, exit):
    run = create()
    for _ in range(MAX_ATTEMPTS):
        die_after(call, run)
        leases_run_out()
    report = finish(run)
    assert (report.exit, report.done) == (exit, True)
    assert Order.objects.count() == (exit == "ordered")
