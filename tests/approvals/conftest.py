import pytest
import time_machine

from kernel import clock
from tests.approvals.doors import signed_in
from tests.support import cast
from tests.support.books import assert_books_agree


@pytest.fixture
def bot(db):
    """An agent whose wallet asks a person above 1,000.00. The books must agree afterwards."""
    cast.approver("ana")
    yield cast.buyer()
    assert_books_agree()


@pytest.fixture
def order(bot):
    return bot.buy(cast.product("Wicker Bowl", 75_000), 2)


@pytest.fixture
def ana(bot):
    return signed_in(cast.approver("ana"))


@pytest.fixture
def ben(bot):
    return signed_in(cast.approver("ben"))


@pytest.fixture
def calendar():
    with time_machine.travel(clock.now()) as traveller:
        yield traveller
