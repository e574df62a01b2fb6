import pytest

from tests.support.bank import running_bank


@pytest.fixture(scope="module")
def bank_server():
    with running_bank() as server:
        yield server


@pytest.fixture
def bank(bank_server):
    bank_server.http.post("/_mock/reset").raise_for_status()
    return bank_server
