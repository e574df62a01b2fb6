import pytest
from django.contrib.auth.models import User
from nacl.signing import SigningKey

from kavach_site.console.common.display import list_url, url_of
from kavach_site.console.common.fields import read_amount
from kernel.errors import InvalidError, UnauthenticatedError
from kernel.formats.jws import b64encode
from kernel.models import Agent, Event, Mandate, State, Wallet
from kernel.services.agents import agent_authenticate
from marketplace.models import Product, Seller
from tests.console.reading import errors, filled_in, soup, words
from tests.support import cast


@pytest.fixture
def owner(browse):
    return browse("owner")


def edit(client, url, **changes):
    return client.post(url, filled_in(client.get(url)) | changes)


@pytest.mark.parametrize(
    ("text", "currency", "minor"),
    [
        ("2000", "USD", 200_000),
        ("1,500", "USD", 150_000),
        ("19.9", "USD", 1_990),
        ("1,00,000", "INR", 10_000_000),
        ("500", "JPY", 500),
        ("1.5", "KWD", 1_500),
    ],
)
def test_amounts_are_ordinary(text, currency, minor):
    assert read_amount(text, currency) == minor


@pytest.mark.parametrize("text", ["19,99", "1.500", "-5", "0", "1e3", "9" * 30])
def test_a_doubtful_amount_is_refused(text):
    with pytest.raises(InvalidError):
        read_amount(text, "USD")


def test_a_wallet_is_added_and_funded_in_the_owners_name(owner):
    add = list_url(Wallet, "add")
    edit(owner, add, id="ops", currency="eur", rail="wallet", approve_above="250")
    wallet = Wallet.objects.get()
    key = owner.get(url_of(wallet, "fund")).context["form"]["key"].value()
    for _ in range(2):  # a page sent twice funds once
        assert (
            owner.post(url_of(wallet, "fund"), {"amount": "2,000", "key": key}).status_code == 302
        )
    wallet.refresh_from_db()
    assert (wallet.currency, wallet.balance) == ("EUR", 200_000)
    assert wallet.current_policy().review.threshold == 25_000
    assert "Wallet funded owner" in words(owner.get(url_of(wallet)))
    assert "balance 0.00 EUR 2,000.00 EUR" in words(owner.get(url_of(wallet)))
    assert errors(edit(owner, add, id="ops", currency="EUR", rail="wallet")) == {
        "id": "The wallet 'ops' already exists."
    }
    assert set(errors(edit(owner, add, id="x", currency="EU", rail="wallet", window="0s"))) == {
        "currency",
        "window",
    }


def test_a_withdrawal_is_made_once_and_is_in_the_history_and_the_statement(owner):
    wallet = cast.wallet(funds=200_000)
    page = url_of(wallet, "withdraw")
    assert set(errors(edit(owner, page, amount="2,000.01", reason="Typo"))) == {"amount"}
    for _ in range(2):
        assert (
            owner.post(page, {"amount": "1,800", "reason": "Typo", "key": "k"}).status_code == 302
        )
    history = words(owner.get(url_of(wallet)))
    assert ("1,800.00 USD was withdrawn owner" in history, "Typo" in history) == (True, True)
    totals = owner.get(url_of(wallet, "statement")).context["statement"].totals
    assert (totals["withdrawals"], totals["closing"]) == (-180_000, 20_000)


def test_an_agents_key_is_shown_once_and_can_be_rotated_and_revoked(owner):
    def key_on(response):
        assert "no-store" in response["Cache-Control"]
        return soup(response).select_one("#secret").text

    first = key_on(owner.post(list_url(Agent, "add"), {"id": "seller_22"}))
    agent = agent_authenticate(first)
    page = words(owner.get(url_of(agent)))
    assert first not in page
    assert agent.key_hash not in page

    second = key_on(owner.post(url_of(agent, "rotate")))
    assert agent_authenticate(second) == agent
    owner.post(url_of(agent, "revoke"))
    for key in (first, second):
        with pytest.raises(UnauthenticatedError):
            agent_authenticate(key)
    assert "public_key" in errors(owner.post(url_of(agent, "sign"), {"public_key": "short"}))


def test_a_mandate_is_granted_with_its_limits_and_revoked(shop, owner):
    terms = {"agent": "bot", "wallet": "main", "budget": "500", "expires": "7d"}
    limits = {"per_order": "99.5", "category": "Home, garden\r\nDesks", "require": "wood = oak"}
    form = filled_in(owner.get(list_url(Mandate, "add"))) | terms | limits
    pages = [words(owner.post(list_url(Mandate, "add"), form, follow=True)) for _ in range(2)]
    assert ["already granted" in page for page in pages] == [False, True]
    mandate = Mandate.objects.exclude(pk=shop.bot.mandate.pk).get()
    assert (mandate.budget, mandate.per_order, mandate.granted_by) == (50_000, 9_950, "owner")
    assert mandate.constraints.categories == ("Home, garden", "Desks")
    assert mandate.constraints.require == {"wood": "oak"}
    for field, value in {"budget": "5,00", "seller": "nobody", "require": "oak"}.items():
        assert list(errors(edit(owner, list_url(Mandate, "add"), **terms | {field: value}))) == [
            field
        ]

    owner.post(url_of(shop.bot.mandate, "revoke"))
    shop.waiting.refresh_from_db()
    assert shop.waiting.state == State.REFUSED


def test_a_policy_is_backtested_before_it_is_saved(shop, owner):
    wallet, url = shop.paid.wallet, url_of(shop.paid.wallet, "policy")
    untouched = filled_in(owner.get(url))
    owner.post(url, untouched | {"save": ""})
    stricter = untouched | {"above_0": "100", "above_1": "5,000", "group_1": "finance"}
    report = words(owner.post(url, stricter))
    assert "1 of 3 past orders" in report
    assert "Escalated 1 150.00 USD" in report
    assert f"{shop.paid.id} was allowed, now escalated" in report
    assert wallet.policies.count() == 1

    owner.post(url, stricter | {"save": ""})
    wallet.refresh_from_db()
    tiers = [(tier.above, tier.group) for tier in wallet.current_policy().review.tiers]
    assert tiers == [(10_000, "approver"), (500_000, "finance")]
    assert "review tiers 1 above 1,000.00 USD 100.00 USD" in words(owner.get(url_of(wallet)))
    assert "Nothing was saved" in words(owner.post(url, untouched | {"save": ""}))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"above_0": ""}, "at least one tier"),
        ({"above_1": "1000"}, "two tiers start above the same amount"),
        ({"approvers_0": "21"}, "less than or equal to 20"),
        ({"repeat_window": "soon"}, "is not a duration"),
    ],
)
def test_a_bad_policy_names_the_cause(owner, change, cause):
    wallet = cast.wallet()
    assert cause in words(edit(owner, url_of(wallet, "policy"), save="", **change))
    assert wallet.policies.count() == 1


def test_a_remote_seller_needs_an_address_and_a_key(owner):
    seller = {"id": "acme", "endpoint": "http://127.0.0.1:9/kavach"}
    assert "public_key" in errors(owner.post(list_url(Seller, "add"), seller))
    key = b64encode(bytes(SigningKey.generate().verify_key))
    owner.post(list_url(Seller, "add"), seller | {"public_key": key})
    edit(owner, url_of(Seller.objects.get(), "edit"), payee="acme-ltd")
    account = Seller.objects.get(endpoint=seller["endpoint"]).account
    assert (account.public_key, account.payee) == (key, "acme-ltd")
    assert "payee acme acme-ltd" in words(owner.get(url_of(account.seller)))


def test_a_form_opened_before_a_sale_does_not_bring_the_stock_back(shop, owner):
    cast.set_policy("main", "[review]\nrepeat_window = '0s'")
    form = filled_in(owner.get(url_of(shop.lamp, "edit")))
    shop.bot.buy(shop.lamp, 2)
    owner.post(url_of(shop.lamp, "edit"), form | {"price": "140"})
    shop.lamp.refresh_from_db()
    assert (shop.lamp.price, shop.lamp.stock, shop.lamp.listed) == (14_000, 7, True)
    assert "price 150.00 USD 140.00 USD" in words(owner.get(url_of(shop.lamp.seller)))


def test_staff_vouch_only_for_the_values_that_they_saw(shop, owner):
    url = url_of(shop.lamp, "marks")
    seen = [box["value"] for box in soup(owner.get(url)).select("[name=marks]")]
    owner.post(url, {"marks": seen})
    shop.lamp.refresh_from_db()
    assert (shop.lamp.category_checked, shop.lamp.checked_attributes) == (True, ["colour"])
    edit(owner, url_of(shop.lamp, "edit"), attributes="colour=blue")
    assert "has changed" in errors(owner.post(url, {"marks": seen}))["marks"]
    assert "Checked by staff colour blue Claimed" in words(owner.get(url_of(shop.lamp)))


def test_products_and_reviews_are_kept_through_the_log(shop, owner):
    edit(owner, list_url(Product, "add"), seller="shop", title="Rug", currency="USD", price="80")
    rug = Product.objects.get(title="Rug", price=8_000, stock=None, listed=True)
    owner.post(url_of(rug, "review"), {"rating": 4, "text": "Soft"})
    edit(owner, url_of(rug.reviews.get(), "edit"), rating=2)
    owner.post(url_of(rug.reviews.get(rating=2), "remove"))
    actions = Event.objects.filter(chain="seller:shop", seq__gt=1).order_by("seq")
    assert [event.action for event in actions] == [
        "product.added",
        "review.added",
        "review.changed",
        "review.deleted",
    ]


def test_people_get_roles_and_groups_and_keep_their_names(owner):
    new = {"username": "priya", "password": cast.PASSWORD, "roles": "approver", "groups": "finance"}
    assert "password" in errors(owner.post(list_url(User, "add"), new | {"password": "1"}))
    assert "groups" in errors(owner.post(list_url(User, "add"), new | {"groups": "owner"}))
    owner.post(list_url(User, "add"), new)
    priya = User.objects.get(username="priya")
    edit(owner, url_of(priya, "edit"), roles=["approver", "auditor"], username="someone")
    owner.post(url_of(priya, "password"), {"password": "another long passphrase"})
    priya.refresh_from_db()
    assert priya.username == "priya"
    assert priya.check_password("another long passphrase")
    assert "groups approver, finance approver, auditor, finance" in words(owner.get(url_of(priya)))
    last_owner = edit(owner, url_of(cast.owner().user, "edit"), roles=[])
    assert "must remain an owner" in words(last_owner)
