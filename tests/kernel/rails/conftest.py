import pytest
import time_machine

from kernel import clock
from tests.support.razorpay_shop import Shop
from tests.support.razorpay_standin import StandIn


@pytest.fixture(scope="session")
def _standin_server():
    with StandIn() as server:
        yield server


@pytest.fixture(autouse=True)
def standin(_standin_server, settings):
    """Always on, so that no test here can reach any Razorpay but this one."""
    _standin_server.reset()
    for name, value in _standin_server.settings().items():
        setattr(settings, name, value)
    yield _standin_server
    _standin_server.release()


@pytest.fixture
def account(standin):
    return standin.account


@pytest.fixture
def shop(transactional_db, standin):
    with time_machine.travel(clock.now()) as traveller:
        shop = Shop(standin, traveller)
        yield shop
        shop.check_books()
