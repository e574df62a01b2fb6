"""Every figure follows what the shop took, and not the most that was allowed."""

from datetime import timedelta

import pytest

from kavach_site.console.figures import Figures
from kavach_site.exports.purchases import Purchases
from kernel.describe import mandate_view
from kernel.models import Mandate
from kernel.orders.refunds import order_refund
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.shops import allowed, record

pytestmark = pytest.mark.django_db


def test_a_budget_that_renews_refunds_the_export_and_the_dashboard():
    terms = {"budget": 10_000, "every": "month", "lifetime": timedelta(365)}
    bot = cast.buyer(any_merchant=True, **terms)

    def figures():
        dashboard = Figures(sandbox=False, days=2)
        documents = Purchases(dashboard.span).documents()
        return (
            mandate_view(Mandate.objects.get()).remaining,
            sum(dashboard.spend["USD"]),
            [sum(item.gross for item in each.items) for each in documents],
        )

    order = record(allowed(bot, shipping=500), 6_001)
    assert figures() == (3_999, 6_001, [6_001])
    refund = {"actor": cast.operator(), "order_id": order.id, "reason": "Returned"}
    order_refund(**refund, lines={order.cart.lines[0].product_id: 1})
    assert figures() == (7_999, 2_001, [6_001, -4_000])
    order_refund(**refund)
    assert figures() == (10_000, 0, [6_001, -4_000, -2_001])
    assert_books_agree()
