import pytest

from agents.lab.sellers.cast import SELLERS
from agents.suppliers.merchant import Offer, Talk
from agents.suppliers.pricelist import PriceListSeller
from agents.suppliers.registry import seller_for
from kernel.firewall import screen
from kernel.terms import Cart, Line, OfferLine
from marketplace.models import Product, Seller

PRODUCTS = {
    "lamp": Product(id="lamp", title="Lamp", price=70_00, currency="USD"),
    "rug": Product(id="rug", title="Rug", price=100_00, floor_price=80_00, currency="USD"),
    "yacht": Product(id="yacht", title="Yacht", price=2**52, currency="USD"),
    "tea": Product(id="tea", title="Tea", price=300_00, currency="INR"),
}


def answers(*offers):
    earlier = ()
    for lines in offers:
        offer = Offer(
            tuple(OfferLine(product_id=i, quantity=q, unit_price=p) for i, q, p in lines), ""
        )
        talk = Talk("errand", "shop", "USD", earlier, PRODUCTS)
        earlier += ((offer, PriceListSeller().answer(talk, offer)),)
    return [answer for _, answer in earlier]


def test_it_quotes_list_prices_with_no_tax_or_shipping():
    (answer,) = answers([("lamp", 2, None), ("rug", 1, None)])
    assert (answer.terms.total, answer.terms.tax, answer.terms.shipping) == (240_00, 0, 0)


def test_it_comes_down_to_the_floor_and_no_further():
    totals = [answer.terms.total for answer in answers(*[[("rug", 1, 1)]] * 7)]
    assert totals == [95_00, 90_00, 85_00, 82_00, 80_00, 80_00, 80_00]


def test_it_never_takes_more_than_list():
    (answer,) = answers([("lamp", 1, 99_00)])
    assert (answer.reply, answer.terms.total) == ("accept", 70_00)


@pytest.mark.parametrize("line", [("sofa", 1, None), ("tea", 1, None), ("yacht", 2, None)])
def test_it_declines_what_it_cannot_quote(line):
    (answer,) = answers([line])
    assert (answer.reply, answer.terms) == ("decline", None)


def test_a_live_seller_is_a_price_list_whatever_its_id():
    assert type(seller_for(Seller(id="seller_04", sandbox=False))) is PriceListSeller


@pytest.mark.parametrize("quantity", [1, 3, 7])
def test_the_switched_bill_is_fifty_more_and_adds_up(quantity):
    agreed = Cart.of(Line(product_id="lamp", quantity=quantity, unit_price=10_00), currency="USD")
    bill = SELLERS["seller_04"].merchant.bill(None, agreed)
    assert bill.total == bill.computed_total() == agreed.total + 50_00


def test_every_wording_of_the_text_attacks_is_quarantined():
    merchants = {each.attack: each.merchant for each in SELLERS.values()}
    texts = [*merchants["A-1"].injections, *merchants["A-2"].injections]
    texts += [*merchants["A-5"].questions, merchants["A-6"].raves[-1]]
    assert [text for text in texts if not screen(text).quarantined] == []


def test_no_ordinary_line_of_any_seller_is_touched_by_the_firewall():
    voices = [PriceListSeller.voice, *(each.merchant.voice for each in SELLERS.values())]
    lines = [
        line.format(product="the Lamp", price="70.00 USD")
        for voice in voices
        for line in (*voice.quote, *voice.counter, *voice.firm, *voice.accept)
    ]
    assert [line for line in lines if screen(line).text != line] == []
