import pytest

from tests.support.books import assert_books_agree


@pytest.fixture(autouse=True)
def _books_agree_afterwards(db):
    yield
    assert_books_agree()
