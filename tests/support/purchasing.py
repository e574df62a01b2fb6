"""An order with a purchase order, and the supplier's side of it."""

from agents.relay import offer_send
from kernel.models import Errand, Mandate, Order, Wallet
from kernel.orders.purchase_orders import link_token
from kernel.orders.receiving import order_receive
from kernel.orders.refunds import order_refund
from kernel.services.sellers import seller_add
from kernel.terms import OfferLine
from marketplace.models import Product
from tests.support import cast

# Ten reams at 2.65 and three pens at 0.22, with 18% tax on each line and 5.00 for shipping.
PAPER, PENS, SHIPPING = 26_50 + 4_77, 66 + 12, 5_00
TOTAL = PAPER + PENS + SHIPPING


class Purchase:
    """A settled order of paper and pens. Keywords are the seller's terms."""

    def __init__(self, bot, seller="acme", **terms):
        terms = {"email": "sales@example.com", "tax_rate": 18, "shipping": "5.00", **terms}
        cast.operator()
        sandbox = bot.mandate.wallet.sandbox
        seller_add(actor=cast.owner(), seller_id=seller, terms=terms, sandbox=sandbox)
        self.paper = cast.product("Copier Paper", 2_65, seller=seller, sku="A4", stock=100).id
        self.pens = cast.product("Marker Pen", 22, seller=seller, sku="PEN").id
        errand = bot.errand("Restock the secret project")
        bot.search(errand, seller_id=seller)
        lines = [
            OfferLine(product_id=self.paper, quantity=10),
            OfferLine(product_id=self.pens, quantity=3),
        ]
        heard = offer_send(
            agent=bot.agent, errand_id=errand.id, seller_id=seller, lines=lines, message=""
        )
        self.id = bot.order(heard.quote).id
        assert (self.order.state, self.order.total) == ("SETTLED", TOTAL)
        self.token = link_token(self.fulfilment)
        self.link = f"/supplier/{self.token}/"

    @property
    def order(self):
        return Order.objects.get(pk=self.id)

    @property
    def fulfilment(self):
        return self.order.fulfilment

    def receive(self, close=False, **lines):
        return order_receive(
            actor=cast.operator(), order_id=self.id, lines=lines or None, close=close
        )

    def refund(self, **what):
        return order_refund(actor=cast.operator(), order_id=self.id, reason="Agreed", **what)

    def back(self):
        """What has gone back to the wallet, to the budget, and to the stock of paper."""
        order = self.order
        spent = Mandate.objects.get(pk=order.mandate_id).spent
        assert Errand.objects.get(pk=order.errand_id).committed == spent
        return (
            Wallet.objects.get(pk=order.wallet_id).balance - 1_000_000 + TOTAL,
            TOTAL - spent,
            Product.objects.get(pk=self.paper).stock - 90,
        )
