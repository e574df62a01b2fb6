"""The database, not Python, passes over the products that a requirement rules out."""

import pytest

from marketplace.models import Product
from tests.support import cast

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "limits",
    [
        {"require": {"colour": "mauve"}},
        {"require": {"finish": "red"}},
        {"require": {"colour": "r e d"}},
        {"require": {"colour": "red"}, "checked_only": True},
        {"categories": ["lamps"], "checked_only": True},
    ],
    ids=str,
)
def test_a_search_that_nothing_meets_loads_no_product(limits, monkeypatch):
    for _ in range(3):
        cast.product("Desk lamp", category="lamps", attributes={"colour": "red"})
    buyer = cast.buyer(**limits)
    errand = buyer.errand()
    monkeypatch.setattr(Product, "from_db", lambda *_: pytest.fail("A product was loaded."))
    for query in ("", "lamp", "desk lamp", "red desk chair"):
        assert buyer.search(errand, query) == []


@pytest.mark.parametrize(
    ("has", "wanted"),
    [
        ({" Screen - Size": " 55  IN "}, {"screen_size": "55 in"}),
        ({"Größe": "WEISS"}, {"grösse": "weiß"}),
        ({"colour": "weiß"}, {"colour": "weiss"}),
        ({"ЦВЕТ": "Белый"}, {"цвет": "белый"}),
        ({"size": "55\u00a0in\t"}, {"size": "55 in"}),
        ({"it's": '50% "off" \\'}, {"it's": '50% "off" \\'}),
    ],
    ids=range(6),
)
def test_every_spelling_that_the_rules_accept_is_found(has, wanted):
    item = cast.product("Lamp", attributes=has, checked_attributes=list(has))
    buyer = cast.buyer(require=wanted, checked_only=True)
    for query in ("", "lamp"):
        assert [each.id for each in buyer.search(buyer.errand(), query)] == [item.id]
