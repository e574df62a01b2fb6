"""A wallet's balance follows from the entries posted."""

import pytest
from django.db import IntegrityError, transaction

from kernel import clock, ledger
from kernel.models import Wallet
from kernel.store.sql import ContendedError
from tests.support import cast

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _wallet(db):
    cast.wallet("main", 1_000)


def entry(cause, debit, credit, amount):
    money = {"amount": amount, "currency": "USD", "wallet_id": "main", "at": clock.now()}
    return ledger.entry("payment", cause, debit=debit, credit=credit, **money)


def funds():
    return Wallet.objects.values_list("balance", "held").get(pk="main")


def test_only_the_wallets_own_legs_move_its_balance():
    paid = entry("a", "wallet:main", "payee:shop", 300)
    returned = entry("b", "payee:shop", "wallet:main", 50)
    elsewhere = entry("c", "payee:shop", "rail:bank", 250)
    ledger.post("main", [paid, returned, elsewhere], held=100)
    assert funds() == (750, 100)


def test_held_money_cannot_be_spent_and_no_cause_moves_money_twice():
    ledger.post("main", [entry("a", "wallet:main", "payee:shop", 100)], held=800)
    with pytest.raises(ContendedError), transaction.atomic():
        ledger.post("main", [entry("b", "wallet:main", "payee:shop", 101)])
    with pytest.raises(IntegrityError), transaction.atomic():
        ledger.post("main", [entry("a", "wallet:main", "payee:shop", 100)])
    assert funds() == (900, 800)
