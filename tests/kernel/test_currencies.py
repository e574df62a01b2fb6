import pytest
from django.db import DatabaseError, connection

from agents.lab.evals.spec import Spec
from kernel.models import Currency
from kernel.money import decimals_of, format_amount, parse_amount
from kernel.services import currencies
from marketplace.decimals import decimals_read_from, standard_decimals
from tests.marketplace.reading import read, values
from tests.support import cast, tampering

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _read_afresh():
    decimals_read_from(currencies.decimals_stored)
    yield
    decimals_read_from(standard_decimals)


def test_a_new_installation_has_the_decimals_of_iso_4217():
    expected = {"USD": 2, "JPY": 0, "HUF": 2, "IDR": 2, "IQD": 3, "ITL": 0, "QQQ": 2}
    assert {code: decimals_of(code) for code in expected} == expected


def test_a_newer_library_adds_currencies_and_changes_none(monkeypatch):
    monkeypatch.setattr(currencies, "standard_decimals", lambda: {"USD": 0, "QQQ": 3})
    currencies.currencies_store()
    assert (decimals_of("USD"), decimals_of("QQQ")) == (2, 3)
    assert Currency.objects.get(pk="USD").decimals == 2


def test_amounts_catalogs_and_evals_follow_the_table_which_is_read_once(django_assert_num_queries):
    tampering.take_control()
    Currency.objects.filter(pk="HUF").update(decimals=0)
    wallet = cast.wallet(currency="HUF")
    assert Spec.for_wallet(wallet).decimals == 0
    with django_assert_num_queries(0):
        assert format_amount(parse_amount("1500", "HUF"), "HUF") == "1,500 HUF"
        assert values(read("name,price\nLamp,1500", currency="HUF"), "price") == [1500]


def test_nothing_is_guessed_for_a_database_that_awaits_its_upgrade():
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE kernel_currency")
    with pytest.raises(DatabaseError):
        decimals_of("HUF")
