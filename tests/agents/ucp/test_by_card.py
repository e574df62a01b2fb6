"""The checkout is read again before the agent gets its card."""

from kernel.models import State, Wallet
from kernel.rails.stripe.reconcile import cards_sweep
from tests.support import cast
from tests.support.api import Api
from tests.support.books import assert_books_agree
from tests.support.shops import observed
from tests.support.stripe_issuing import StandIn
from tests.support.ucp_shop import PAPER


def test_a_price_that_rose_ends_the_order_and_cancels_its_card(shop, settings):
    with StandIn() as standin:
        for name, value in standin.settings.items():
            setattr(settings, name, value)
        cast.address()
        cast.wallet(rail="card")
        bot = cast.buyer(merchants=["paperco.example"], ship_to=["hq"])
        order = observed(bot)
        cards_sweep()
        card = Api(bot).get(f"/orders/{order.id}/card").json()
        assert (card["amount"], card["url"].startswith(shop.url)) == (order.total, True)

        shop.set_price(PAPER, 4_001)
        assert Api(bot).get(f"/orders/{order.id}/card").json()["code"] == "checkout_changed"
        cards_sweep()
    order.refresh_from_db()
    assert (order.state, Wallet.objects.get().held) == (State.REFUSED, 0)
    assert standin.issuing.cards[order.rail_reference]["status"] == "canceled"
    assert_books_agree()
