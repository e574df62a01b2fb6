"""A decline, a receipt, a refund and a freeze at once end one way. PostgreSQL is the real test."""

from contextlib import suppress
from functools import partial
from threading import Barrier, BrokenBarrierError

import pytest

from kernel.errors import KavachError
from kernel.orders import purchase_orders, receiving, supplier_replies
from kernel.orders.supplier_replies import supplier_decline
from kernel.services.freezes import freeze_set
from tests.support import cast
from tests.support.purchasing import PAPER, TOTAL, Purchase
from tests.support.races import race

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def purchase(monkeypatch):
    """Whoever finds it open waits for a rival to find it so too, which the lock must prevent."""
    both_have_read = Barrier(2, timeout=0.5)

    def read_together(order):
        fulfilment = purchase_orders.open_fulfilment(order)
        with suppress(BrokenBarrierError):
            both_have_read.wait()
        return fulfilment

    for module in (receiving, supplier_replies):
        monkeypatch.setattr(module, "open_fulfilment", read_together)
    return Purchase(cast.buyer(), pay="on-receipt")


def outcomes(*attempts):
    def outcome(attempt):
        try:
            attempt()
        except KavachError as error:
            return error.code
        return "done"

    return race(*(partial(outcome, each) for each in attempts))


def test_of_two_declines_and_a_receipt_one_wins(purchase):
    decline = partial(supplier_decline, token=purchase.token)
    ended = outcomes(decline, decline, purchase.receive)
    assert sorted(ended) == ["done", "fulfilment_ended", "fulfilment_ended"]
    came = ended[2] == "done"
    assert purchase.back() == ((0, 0, 0) if came else (TOTAL, TOTAL, 10))
    assert purchase.order.payout.state == ("due" if came else "cancelled")


def test_a_decline_a_closing_a_full_refund_and_a_freeze_give_the_money_back_once(purchase):
    freeze = partial(
        freeze_set, actor=cast.operator(), scope="seller", target_id="acme", frozen=True, reason="?"
    )
    declined, closed, refunded, frozen = outcomes(
        partial(supplier_decline, token=purchase.token),
        partial(purchase.receive, close=True),
        purchase.refund,
        freeze,
    )
    assert ({declined, closed}, frozen) == ({"done", "fulfilment_ended"}, "done")
    assert purchase.back() == (TOTAL, {"done": 0, "fully_refunded": TOTAL}[refunded], 10)


def test_parallel_receipts_and_returns_never_pass_what_was_ordered(purchase):
    receipts = outcomes(*[partial(purchase.receive, A4=6)] * 3)
    assert sorted(receipts) == ["done", "more_than_ordered", "more_than_ordered"]
    assert outcomes(*[partial(purchase.refund, lines={"A4": 5})] * 3).count("done") == 2
    assert purchase.back() == (PAPER, 0, 0)
