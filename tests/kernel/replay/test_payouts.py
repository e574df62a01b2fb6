from unittest import mock

import pytest
from django.db import connection

from kernel.errors import ConflictError
from kernel.models import Payout
from kernel.services import payouts
from kernel.services.audit import order_replay
from kernel.store.triggers import triggers_drop
from tests.support import cast
from tests.support.paying import (
    IBAN,
    paying_buyer,
    set_account,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def order():
    item = cast.product()
    set_account(iban=IBAN)
    return paying_buyer().buy(item)


def act(service, order, **arguments):
    return service(actor=cast.operator(), payout_id=order.id, **arguments)


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE kernel_payout SET amount = amount + 1",
        "UPDATE kernel_payout SET account_id = NULL",
        "UPDATE kernel_payout SET state = 'due'",
        "UPDATE kernel_payoutattempt SET state = 'failed'",
        "DELETE FROM kernel_ledgerentry WHERE kind = 'payout'",
    ],
)
def test_replay_catches_an_edited_payout(order, edit):
    act(payouts.payout_confirm, order, reference="T-1")
    connection.check_constraints()
    triggers_drop(connection)
    with connection.cursor() as cursor:
        cursor.execute(edit)
    assert not order_replay(order.id).ok


@pytest.mark.parametrize("forged", [{"amount": 10_001}, {"account": None}])
def test_replay_catches_a_payout_that_was_edited_before_it_was_sent(order, forged):
    Payout.objects.update(**forged)
    with pytest.raises(ConflictError, match="altered"):
        act(payouts.payout_claim, order)
    with mock.patch("kernel.orders.payout_holds.altered", return_value=[]):
        act(payouts.payout_confirm, order, reference="T-1")
    assert "nothing before it allows" in " ".join(order_replay(order.id).problems)
