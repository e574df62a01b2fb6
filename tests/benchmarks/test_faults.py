"""The parts of the fault run whose mistakes the run itself would not show."""

from collections import Counter

import pytest

from benchmarks.faults import checks, outside_checks, plan
from benchmarks.faults.__main__ import FULL, SHORT
from benchmarks.faults.controls import HARMS
from benchmarks.faults.journal import Journal
from benchmarks.faults.lines import Line


def drawn(size, seed=1):
    counts = {name: size[name] for name in ("orders", "kills", "outages")}
    return plan.plan_draw(seed=seed, embedded=False, **counts)


def test_the_full_form_has_ten_thousand_orders_and_a_hundred_faults():
    full = drawn(FULL)
    assert full.orders == 10_000
    assert len([each for each in full.faults if each != "freeze"]) + len(full.spells) == 100


@pytest.mark.parametrize("seed", [1, 2])
def test_the_short_form_has_every_service_slow_and_down(seed):
    met = Counter((spell.service, spell.trouble) for spell in drawn(SHORT, seed).spells)
    services = ("bank", "RazorpayX", "Razorpay", "Stripe", "mail", "webhooks")
    assert met == {(service, trouble): 1 for service in services for trouble in ("slow", "down")}


def test_every_check_has_a_harm_to_notice():
    assert all(HARMS[check] for check in (*checks.CHECKS, *outside_checks.CHECKS))


def test_a_send_whose_reply_is_lost_has_still_taken_effect():
    journal, done = Journal(), []
    line = Line("RazorpayX", journal, every=3)
    replies = [line.carry("payout", lambda: done.append(1) or "ok") for _ in range(4)]
    assert (replies, len(done)) == ([None, "ok", "ok", None], 4)
    assert journal.events == ["Replies lost from RazorpayX: payouts"] * 2


def test_a_service_that_is_down_does_nothing_and_loses_no_reply():
    journal = Journal()
    line = Line("RazorpayX", journal)
    line.afflict(plan.Spell("RazorpayX", "down", 3_600))
    assert line.carry("payout", lambda: pytest.fail("it acted")) is None
    assert journal.events == [
        "Times that a service was down: RazorpayX",
        "Calls that met a service: down",
    ]
