from datetime import timedelta

import pytest

from kavach_site.tasks import ask_rails
from tests.approvals.doors import answer_in_inbox, card_of, signed_in, words
from tests.support import cast
from tests.support.razorpay_shop import Shop
from tests.support.razorpay_standin import StandIn


@pytest.fixture
def shop(transactional_db, settings, calendar):
    with StandIn() as standin:
        for name, value in standin.settings().items():
            setattr(settings, name, value)
        shop = Shop(standin, calendar)
        yield shop
        shop.check_books()


def test_approved_is_not_paid_until_the_rail_says_so(shop, calendar):
    ana, order = signed_in(cast.approver("ana")), shop.large_order()

    (card,) = answer_in_inbox(ana, order).json()["cards"]
    assert (card["state"], card["failed"]) == ("AUTHORIZED", False)
    assert "Approved, not yet paid" in words(card_of(ana, order))

    calendar.shift(timedelta(days=3))
    ask_rails()

    assert words(card_of(ana, order).select_one(".outcome")).startswith("Approved, but not paid")
