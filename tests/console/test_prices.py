from decimal import Decimal

from kavach_site.console.common.display import list_url, url_of
from kernel.models import SellerAccount
from marketplace.models import Seller
from tests.console.reading import errors, filled_in, words
from tests.support import cast


def edit(client, url, **changes):
    return client.post(url, filled_in(client.get(url)) | changes)


def test_an_owner_sets_and_removes_a_sellers_terms(browse):
    owner = browse("owner")
    terms = {"tax_rate": "18%", "shipping": "4.95", "free_shipping_above": "50", "net_days": "30"}
    edit(owner, f"{list_url(Seller)}add/".replace("?", ""), id="acme", pay="on-receipt", **terms)
    page = url_of(Seller.objects.get(pk="acme"))
    shown = words(owner.get(page))
    assert "18%, added to its prices" in shown
    assert "4.95 an order, free above 50" in shown
    assert "When the goods are received, net 30 days" in shown

    form = page.replace("change/", "edit/")
    assert "shipping" in str(errors(edit(owner, form, shipping="4,95")))
    edit(owner, form, free_shipping_above="", email="orders@acme.example")
    saved = SellerAccount.objects.get(pk="acme").terms
    assert (saved.free_shipping_above, saved.shipping) == (None, Decimal("4.95"))
    assert (saved.email, saved.net_days) == ("orders@acme.example", 30)


def test_an_owner_edits_a_products_conditions(browse):
    owner, paper = browse("owner"), cast.product(price=6_50)
    form = url_of(paper).replace("change/", "edit/")
    assert "50=5.20" in str(errors(edit(owner, form, breaks="fifty")))
    tax = {"tax_rate": "5.5", "price_includes_tax": "False"}
    edit(owner, form, breaks="500=4.10\r\n50 = 5.2", unit="ream", min_quantity="5", **tax)
    edit(owner, form, title="Paper")
    assert (
        "6.50 USD per ream; at least 5; 5.20 USD each from 50; 4.10 USD each from 500; "
        "plus 5.5% tax"
    ) in words(owner.get(url_of(paper)))


def test_an_orders_page_says_what_a_unit_is_and_what_its_price_includes(browse):
    tax = {"tax_rate": Decimal(19), "price_includes_tax": True}
    order = cast.buyer().buy(cast.product("Washer M6", 3_40, unit="100 pcs", **tax), 2)
    shown = words(browse("owner").get(url_of(order)))
    assert "Washer M6 Each is 100 pcs Includes 19% tax 2 3.40 USD 6.80 USD" in shown
