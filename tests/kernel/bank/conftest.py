import pytest

from tests.support import cast
from tests.support.bank import PAYING, running_bank
from tests.support.paying import (
    IBAN,
    paying_buyer,
    set_account,
)


@pytest.fixture(scope="module")
def bank_server():
    with running_bank() as server:
        yield server


@pytest.fixture
def bank(bank_server):
    bank_server.http.post("/_mock/reset").raise_for_status()
    return bank_server


@pytest.fixture
def buy():
    buyer = paying_buyer("bank", **PAYING)

    def buy(price=10_000, seller="shop", iban=IBAN):
        item = cast.product(price=price, seller=seller, currency="EUR")
        set_account(seller, iban=iban)
        return buyer.buy(item)

    return buy


@pytest.fixture
def order(buy):
    return buy()


@pytest.fixture
def verified(kavach):
    yield
    done = kavach("audit", "verify")
    assert done.status == 0, done.out + done.err
