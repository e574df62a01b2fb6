"""Debits that a restore forgot, and reconciling."""

from datetime import timedelta
from unittest import mock

import pytest

from kernel import clock
from kernel.errors import ConflictError
from kernel.models import Payout
from kernel.services import payouts, reconciliation
from kernel.services.payout_methods import wallet_set_payouts
from tests.kernel.bank.steps import (
    act,
    booking,
    file,
    key,
    make,
    reconcile,
    state,
    take,
)
from tests.support import cast
from tests.support.bank import PAYER
from tests.support.paying import (
    IBAN,
    OTHER_IBAN,
    paying_buyer,
    set_account,
)

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("iban", "after"), [(IBAN, "paid"), (OTHER_IBAN, "due")])
def test_a_forgotten_debit_pays_only_the_account_that_it_went_to(bank, order, iban, after):
    content = file()
    act(payouts.payout_fail, order, reason="Never uploaded")
    act(payouts.payout_retry, order)
    forgotten = content.replace(key(order).encode(), key(order, 2).encode())
    bank.upload(forgotten.replace(IBAN.encode(), iban.encode()))
    bank.advance()
    take(booking(bank))
    assert (state(order), make().batch) == (after, None)


def test_an_account_set_after_reconciling_is_reconciled_too():
    buyer, item = paying_buyer(currency="EUR"), cast.product(currency="EUR")
    set_account(iban=IBAN)
    reconciliation.payouts_hold_for_restore()
    assert reconcile() == []
    wallet_set_payouts(
        actor=cast.owner(), wallet_id="main", method="bank", from_account=PAYER, from_name="ACME"
    )
    buyer.buy(item)
    assert "restored" in str(make().held)


def test_after_a_restore_the_statements_must_reach_it_and_run_on(bank, order):
    bank.advance(14)
    statements = bank.statements()
    take(statements[0])
    with mock.patch.object(clock, "now", return_value=clock.now() + timedelta(days=6)):
        reconciliation.payouts_hold_for_restore()
    with pytest.raises(ConflictError, match="Import its statements"):
        reconcile()
    take(*statements[2:])
    (gap,) = reconcile()
    assert ("is missing" in gap.detail, make().batch) == (True, None)
    take(statements[1])
    assert (reconcile(), make().batch.count) == ([], 1)
    assert Payout.objects.get().state == "sent"
