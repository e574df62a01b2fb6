"""Neither a rival nor a crash gives a second claim. PostgreSQL is the real test of the first."""

import multiprocessing
import os
import signal
from contextlib import suppress
from itertools import count
from threading import Barrier, BrokenBarrierError

import pytest
from django.db import connection, connections

from kernel.errors import ConflictError
from kernel.models import PayoutAttempt
from kernel.orders import payout_attempts
from kernel.orders.payout_holds import holds_of
from kernel.services.payouts import payout_claim, payout_report
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.paying import owed_to, paying_buyer, payout_for
from tests.support.races import race

pytestmark = pytest.mark.django_db(transaction=True)


def claims(operator, order):
    try:
        payout_claim(actor=operator, payout_id=order.id)
    except ConflictError as error:
        return error.code
    return "claimed"


def test_of_two_claims_at_once_one_is_refused(monkeypatch):
    both_found_it_due = Barrier(2, timeout=0.5)

    def wait_for_the_rival(payouts):
        with suppress(BrokenBarrierError):
            both_found_it_due.wait()
        return holds_of(payouts)

    monkeypatch.setattr(payout_attempts, "holds_of", wait_for_the_rival)
    order, operator = paying_buyer().buy(cast.product()), cast.operator()
    assert sorted(race(*[lambda: claims(operator, order)] * 2)) == ["claimed", "not_due"]
    assert PayoutAttempt.objects.count() == 1


def pay(operator, order, bank, step=lambda: None):
    """The company's own system, as the manual describes it."""
    if claims(operator, order) == "claimed":
        step()
        with bank.open("a") as transfers:
            transfers.write(f"{order.id}\n")
        step()
    if order.id in bank.read_text():
        payout_report(actor=operator, payout_id=order.id, paid=True, reference="T-1")


def pay_and_die(at, *arguments):
    """Each write to the database is a step, and so is each side of the transfer."""
    steps = count()

    def step():
        if next(steps) == at:
            os.kill(os.getpid(), signal.SIGKILL)

    def stepping(execute, sql, *rest):
        result = execute(sql, *rest)
        if sql.lstrip().startswith(("INSERT", "UPDATE", "WITH")):
            step()
        return result

    with connection.execute_wrapper(stepping):
        pay(*arguments, step)


def test_a_process_killed_at_any_step_never_leads_to_a_second_claim(tmp_path):
    buyer, item, operator = paying_buyer(), cast.product(price=100), cast.operator()
    (bank := tmp_path / "transfers").touch()
    endings = []
    for at in count():
        order = buyer.buy(item)
        connections.close_all()
        if connection.vendor == "postgresql":
            connection.close_pool()  # or the child would share its sockets
        process = multiprocessing.get_context("fork").Process(
            target=pay_and_die, args=(at, operator, order, bank)
        )
        process.start()
        process.join()
        left = payout_for(order).state
        pay(operator, order, bank)
        payout = payout_for(order)
        assert payout.attempts.count() == 1
        endings.append((left, payout.state, bank.read_text().count(order.id)))
        if process.exitcode != -signal.SIGKILL:
            break
    assert process.exitcode == 0
    # Killed between the claim and the transfer, it stays sent until an operator has looked.
    unsure = ("sent", "sent", 0)
    assert set(endings) == {("due", "paid", 1), unsure, ("sent", "paid", 1), ("paid", "paid", 1)}
    assert owed_to() == 100 * endings.count(unsure)
    assert_books_agree()
