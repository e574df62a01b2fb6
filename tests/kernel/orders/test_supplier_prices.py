"""From a supplier's list and staff's terms to a quote, and what the rules make of it."""

import json
from decimal import Decimal

import pytest

from agents.suppliers.pricelist import PriceListSeller
from kernel.errors import InvalidError
from kernel.models import Fulfilment, SellerAccount, State, Wallet
from kernel.orders.products import order_included_taxes, order_line_taxes
from kernel.services.audit import order_replay
from kernel.services.backtest import policy_backtest
from kernel.services.catalog import catalog_import, product_save
from kernel.services.purchase_orders import purchase_order_read
from kernel.services.sellers import seller_update
from kernel.terms import Cart, Line
from marketplace.models import Product
from marketplace.readers import ReadOptions
from tests.marketplace.test_price_lists import sample
from tests.support import cast

pytestmark = pytest.mark.django_db

BREAKS = [{"min_quantity": 50, "price": 5_20}, {"min_quantity": 500, "price": 4_10}]


@pytest.fixture
def bot():
    cast.wallet(policy='[review]\nmax_markup_pct = 0\nrepeat_window = "0s"\n')
    return cast.buyer()


def imported(name):
    options = ReadOptions(currency="USD")
    report = catalog_import(
        actor=cast.owner(), seller_id="shop", content=sample(name), filename=name, options=options
    )
    return Product.objects.order_by("id").first(), report.counts


def agree(**terms):
    seller_update(actor=cast.owner(), seller_id="shop", terms=terms)


def quoting(monkeypatch, *, price, tax=0, shipping=0):
    """A seller with figures of its own."""
    honest = PriceListSeller.answer

    def answer(self, talk, offer):
        said = honest(self, talk, offer)
        line = Line(**{**dict(said.terms.lines[0]), "unit_price": price})
        cart = Cart.of(line, currency="USD", tax=tax, shipping=shipping)
        return type(said)(said.reply, said.message, cart)

    monkeypatch.setattr(PriceListSeller, "answer", answer)


def test_the_price_follows_the_quantity(bot):
    paper, _ = imported("quantity_breaks")
    assert list(bot.search(bot.errand(), "copy paper")[0].breaks) == BREAKS
    prices = [bot.quote(paper, n).cart.lines[0].unit_price for n in (1, 49, 50, 499, 500)]
    assert prices == [6_50, 6_50, 5_20, 5_20, 4_10]
    assert imported("quantity_breaks")[1].unchanged == 2


def test_agreed_tax_and_shipping_are_quoted_and_are_no_markup(bot):
    paper, _ = imported("gst_rates")
    (listing,) = bot.search(bot.errand(), "copier")
    assert json.loads(json.dumps(listing.model_dump()))["tax_rate"] == "18"
    agree(tax_rate="5%", shipping="40.00", free_shipping_above="530.00")
    order = bot.buy(paper, 2)
    assert (order.state, order.cart.tax, order.cart.shipping) == (State.SETTLED, 95_40, 40_00)
    assert order_line_taxes(order) == (95_40,)
    assert bot.quote(paper, 3).cart.shipping == 0
    agree(free_shipping_above="none")
    assert bot.quote(paper, 3).cart.shipping == 40_00
    assert imported("gst_rates")[1].unchanged == 3


def test_a_file_that_only_says_what_is_taxable_keeps_a_rate_that_staff_set(bot):
    def rate_after(taxable):
        content = f"Name,Price,Taxable\nLamp,10.00,{taxable}\n".encode()
        source = {"content": content, "filename": "lamps.csv", "seller_id": "shop"}
        catalog_import(actor=cast.owner(), options=ReadOptions(currency="USD"), **source)
        return Product.objects.get().tax_rate

    assert [rate_after("no"), rate_after("yes")] == [0, None]
    Product.objects.update(tax_rate=5)
    assert [rate_after("yes"), rate_after("no")] == [5, 0]


def test_a_price_that_includes_tax_gets_none_added(bot):
    lamp = cast.product(price=119_00, unit="pair")
    agree(tax_rate="19", prices_include_tax=True, email="orders@shop.example")
    order = bot.buy(lamp)
    assert (order.total, order_included_taxes(order)) == (119_00, (19_00,))
    (line,) = purchase_order_read(Fulfilment.objects.get()).lines
    assert (line.unit, line.tax, line.included_tax) == ("pair", 0, 19_00)


def test_an_order_is_judged_again_on_the_terms_of_its_day(bot):
    lamp = cast.product()
    agree(tax_rate="18", shipping="9.00")
    order = bot.buy(lamp)
    agree(tax_rate="0", shipping="0")
    backtest = policy_backtest(wallet_id="main", policy=Wallet.objects.get().current_policy())
    assert (order.state, backtest.examined, list(backtest.changed)) == (State.SETTLED, 1, [])
    assert order_replay(order.id).ok


@pytest.mark.parametrize(
    ("figures", "reasons"),
    [
        ({"price": 5_20, "tax": 26_00, "shipping": 5_00}, []),
        ({"price": 5_20, "tax": 26_01, "shipping": 5_00}, ["above_list"]),
        ({"price": 5_20, "tax": 26_00, "shipping": 5_01}, ["above_list"]),
        ({"price": 5_20, "shipping": 31_00}, ["above_list"]),
        ({"price": 5_21}, ["above_list"]),
    ],
)
def test_a_sellers_own_figures_beyond_the_terms_are_markup(bot, monkeypatch, figures, reasons):
    paper = cast.product(price=6_50, breaks=BREAKS)
    agree(tax_rate="10", shipping="5.00")
    quoting(monkeypatch, **figures)
    assert cast.reasons(bot.buy(paper, 50)) == reasons


def test_a_break_withdrawn_after_the_search_still_counts(bot):
    paper, errand = cast.product(price=6_50, breaks=BREAKS), bot.errand()
    bot.search(errand, paper.title)
    product_save(actor=cast.owner(), seller_id="shop", product_id=paper.id, values={"breaks": []})
    assert cast.reasons(bot.buy(paper, 50, errand=errand)) == ["above_list"]


def test_a_hosted_seller_keeps_to_its_minimum_and_multiple(bot):
    coffee, errand = cast.product(min_quantity=6, order_multiple=3), bot.errand()
    bot.search(errand, coffee.title)
    assert [bot.offer(errand, coffee, n).reply for n in (3, 7, 9)] == [
        "decline",
        "decline",
        "counter",
    ]


def test_shipping_must_fit_the_currency():
    cast.product(price=500, currency="JPY")
    with pytest.raises(InvalidError, match="too many decimals for JPY"):
        agree(shipping="4.95")
    assert SellerAccount.objects.get(pk="shop").terms.shipping == 0


@pytest.mark.parametrize(
    "values",
    [
        {"breaks": [{"min_quantity": 5, "price": 10_001}]},
        {"breaks": BREAKS, "min_quantity": 50},
        {"order_multiple": 0},
        {"tax_rate": Decimal(101)},
    ],
)
def test_senseless_conditions_are_refused(values):
    item = cast.product()
    with pytest.raises(InvalidError):
        product_save(actor=cast.owner(), seller_id="shop", product_id=item.id, values=values)
