"""An agent's own find, from the claim to the decision."""

from datetime import timedelta

import pytest

from agents.relay import bill_request
from kernel import clock
from kernel.domains import check_merchant, check_page
from kernel.errors import KavachError
from kernel.formats import jws
from kernel.keys import keyring
from kernel.models import Candidate, Mandate, Quote, State
from kernel.rails.by_hand import order_hand_over
from kernel.services import outside_quotes
from kernel.services.audit import evidence_export
from kernel.services.catalog import product_save
from kernel.services.changes import ChangePendingError
from kernel.services.errands import operation
from kernel.services.freezes import freeze_set
from kernel.services.merchants import merchant_block, merchant_ensure, merchants
from kernel.services.sellers import seller_update
from kernel.terms import Cart, Line, OfferLine
from marketplace.models import Product
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.control import confirm, switch_on
from tests.support.shops import allowed, claim, record

pytestmark = pytest.mark.django_db


@pytest.fixture
def bot():
    return cast.buyer(any_merchant=True)


def refusal(call, *args, **kwargs):
    with pytest.raises(KavachError) as raised:
        call(*args, **kwargs)
    return raised.value.code


def test_a_merchant_is_the_registrable_domain_in_ascii():
    merchants_by_url = {
        "https://WWW.Example.co.uk./a b?q=é#x": "example.co.uk",
        "https://example.com.evil.net/": "evil.net",
        "https://one.myshopify.com/": "one.myshopify.com",
        "https://cdn.two.myshopify.com:8443/": "two.myshopify.com",
        "https://аpple.com/": "xn--pple-43d.com",
        "https://ｅxample.com/": "example.com",
    }
    assert {url: check_page(url).merchant for url in merchants_by_url} == merchants_by_url
    assert check_page("https://аpple.com/é x").url == "https://xn--pple-43d.com/%C3%A9%20x"
    assert check_merchant(" HTTP://www.Example.com/cart ") == "example.com"


def test_an_address_that_a_browser_could_read_otherwise_is_refused():
    for url in [
        "javascript:alert(1)",
        "http://example.com/",
        "example.com",
        "https://example.com@evil.net/",
        "https://evil.net\\.example.com/",
        "https://exam\nple.com/",
        "https://example.com/\u202egpj",
        "https://example.com:port/",
        "https://example.com/" + "é" * 400,
    ]:
        assert refusal(check_page, url) == "invalid_url", url
    for host in [
        "192.0.2.1",
        "0xc0.0x201",
        "[2001:db8::1]",
        "intranet",
        "co.uk",
        "a%2e.com",
        "a..b",
    ]:
        assert refusal(check_page, f"https://{host}/") == "invalid_domain", host


def test_a_mandate_allows_only_the_merchants_that_it_names():
    plain, named = cast.buyer("plain"), cast.buyer("named", merchants=["www.PaperCo.example"])
    assert refusal(claim, plain) == "merchant_not_allowed"
    assert refusal(claim, named, url="https://pаperco.example/") == "merchant_not_allowed"
    assert not merchants()
    quote = claim(named)
    assert (quote.kind, quote.seller.domain) == ("claimed", "paperco.example")
    assert jws.kid_of(quote.token) == keyring().signer.kid


def test_a_mandate_row_edited_to_allow_merchants_buys_nothing():
    bot = cast.buyer()
    Mandate.objects.update(any_merchant=True)
    assert cast.broken(bot.order(claim(bot))) == [("GR-4", "mandate_token_invalid")]


def test_a_bad_claim_names_its_fault_and_leaves_nothing(bot, monkeypatch):
    line = {"title": "Pen", "quantity": 2, "unit_price": 4_000}
    assert refusal(claim, bot, total=9_000) == "wrong_total"
    assert refusal(claim, bot, currency="EUR") == "wrong_currency"
    assert refusal(claim, bot, " \x07 ") == "text_required"
    assert refusal(claim, bot, lines=[line | {"url": "https://b.example/"}]) == "mixed_merchants"
    long = [line | {"url": f"https://paperco.example/{'x' * 1_900}"}] * 40
    assert refusal(claim, bot, lines=long, total=320_000) == "quote_too_large"
    monkeypatch.setattr(outside_quotes, "MAX_OUTSIDE_QUOTES", 0)
    assert refusal(claim, bot) == "limit_reached"
    assert [*merchants(), *Product.objects.all(), *Quote.objects.all()] == []


def test_a_person_sees_the_first_order_and_repeats_but_not_other_goods(bot):
    first = bot.order(claim(bot))
    assert cast.reasons(first) == ["new_merchant"]
    record(cast.approve(first))
    assert bot.order(claim(bot, "Stapler")).state == State.AUTHORIZED
    again = bot.order(claim(bot, "500 Sheets: a4 PA\u200bPER", 4_100))
    assert cast.reasons(again) == ["repeat_order"]
    assert again.shown.products[0].title.startswith("500 Sheets")
    cast.deny(again)
    elsewhere = claim(bot, "Pens", url="https://shop.paperco.example/pens")
    assert cast.reasons(bot.order(elsewhere)) == ["after_denial"]
    assert_books_agree()


def test_limits_that_a_claim_cannot_prove_go_to_a_person(bot):
    record(allowed(bot))
    cast.product()
    limited = cast.buyer("limited", any_merchant=True, categories=["office"], sellers=["shop"])
    order = limited.order(claim(limited, "Stapler"))
    assert cast.reasons(order) == ["unproven_limits"]
    assert cast.approve(order).state == State.AUTHORIZED


def test_a_corrected_claim_can_be_ordered_but_only_as_it_stands(bot):
    errand = bot.errand()
    cheaper, dearer = claim(bot, errand=errand), claim(bot, errand=errand, shipping=500)
    assert cast.broken(bot.order(cheaper, dearer.cart)) == [("GR-9", "cart_differs_from_quote")]
    assert bot.order(dearer).waiting
    assert_books_agree()


def test_claimed_goods_are_in_no_catalog_and_nothing_is_signed_for_the_shop(bot):
    quote, errand = claim(bot), bot.errand()
    Product.objects.update(listed=True)
    assert bot.search(errand, "paper") == bot.search(errand, seller_id=quote.seller_id) == []
    staff = {"actor": cast.owner(), "seller_id": quote.seller_id}
    assert {
        refusal(bot.offer, errand, Product.objects.get()),
        refusal(bill_request, agent=bot.agent, quote_id=quote.id),
        refusal(seller_update, **staff, payee="me"),
        refusal(product_save, **staff, values={"title": "Pen", "price": 1, "currency": "USD"}),
    } == {"outside_merchant"}


def test_a_block_or_a_freeze_stops_claims_and_what_waits(bot):
    block = {"actor": cast.owner(), "reason": "Scam"}
    merchant_block(**block, merchant="https://never.example/x", blocked=True)
    assert refusal(claim, bot, url="https://www.never.example/") == "merchant_blocked"
    to_pay, waiting = allowed(bot), bot.order(claim(bot, "Stapler"))
    merchant_block(**block, merchant="paperco.example", blocked=True)
    waiting.refresh_from_db()
    assert cast.broken(waiting) == [("GR-7", "merchant_blocked")]
    assert refusal(record, to_pay) == "not_payable"
    merchant_block(**block, merchant="paperco.example", blocked=False)
    freeze_set(
        actor=cast.operator(), scope="seller", target_id=to_pay.seller_id, frozen=True, reason="Odd"
    )
    assert (refusal(claim, bot), refusal(record, to_pay)) == ("frozen", "not_payable")
    assert_books_agree()


def test_an_observed_quote_keeps_the_shops_reply_and_is_read_again_before_paying(bot):
    errand = bot.errand()
    seller = merchant_ensure(actor=cast.owner(), domain="paperco.example")
    pen = Product(
        id=outside_quotes.product_id_at(seller, "pen"),
        seller=seller,
        source_key="pen",
        title="Pen",
        price=300,
        currency="USD",
    )
    line = Line(product_id=pen.id, quantity=1, unit_price=300)
    with operation(errand):
        outside_quotes.products_mirror([pen])
        quote = outside_quotes.outside_quote_record(
            errand=errand,
            seller=seller,
            kind="observed",
            cart=Cart.of(line, currency="USD"),
            url="https://paperco.example/checkout/1",
            offer=[OfferLine(**dict(line))],
            expires_at=clock.now() + timedelta(hours=6),
            source='{"id": "checkout-1"}',
        )
    assert cast.broken(bot.order(quote)) == [("GR-8", "product_not_found_by_search")]
    Candidate.objects.create(errand=errand, product=pen, list_price=300)
    hand_over = {"actor": cast.operator(), "order_id": cast.approve(bot.order(quote)).id}
    assert refusal(order_hand_over, **hand_over) == "checkout_unread"
    assert order_hand_over(**hand_over, checkout=quote.cart) == quote.url
    assert "checkout-1" in evidence_export(hand_over["order_id"])
    assert_books_agree()


def test_under_two_person_control_only_unblocking_waits(bot):
    switch_on()
    claim(bot)
    block = {"actor": cast.owner(), "merchant": "never.example", "reason": "Scam"}
    merchant_block(**block, blocked=True)
    with pytest.raises(ChangePendingError) as pending:
        merchant_block(**block, blocked=False)
    assert refusal(claim, bot, url="https://never.example/") == "merchant_blocked"
    confirm(pending.value.change)
    assert claim(bot, url="https://never.example/").kind == "claimed"
    assert_books_agree()
