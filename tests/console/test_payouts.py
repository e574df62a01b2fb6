from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from kavach_site.console.common.display import list_url, url_of
from kernel import clock
from kernel.models import Payout, Wallet
from kernel.orders.payout_attempts import Movement, unmatched_record
from kernel.services import payouts, reconciliation
from kernel.services.bank_accounts import account_stated
from kernel.services.freezes import freeze_set
from tests.console.reading import errors, filled_in, listed, soup, words
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.paying import IBAN, OTHER_IBAN, paying_buyer, payout_for, set_account

pytestmark = pytest.mark.django_db


@pytest.fixture
def buy():
    item, buyer = cast.product(price=10_000), paying_buyer()
    set_account(iban=IBAN)
    return lambda: payout_for(buyer.buy(item))


@pytest.fixture
def operator(browse):
    return browse("operator")


def send(client, url, **changes):
    return client.post(url, filled_in(client.get(url)) | changes, follow=True)


def offered(client, payout):
    buttons = soup(client.get(url_of(payout))).select(".k-page > .k-buttons a")
    return [each["href"].split("/")[-2] for each in buttons]


def claim(payout):
    return payouts.payout_claim(actor=cast.operator(), payout_id=payout.id)


def fail(payout):
    payouts.payout_fail(actor=cast.operator(), payout_id=payout.id, reason="<b>Closed</b>")


def attention(client):
    return words(client.get(reverse("admin:attention")))


def test_the_page_says_what_is_owed_in_as_many_queries_however_much(buy, operator):
    def opened():
        with CaptureQueriesContext(connection) as queries:
            page = operator.get(list_url(Payout))
        return page, len(queries)

    buy()
    _, few = opened()
    sent, failed, _ = buy(), buy(), buy()
    claim(sent), claim(failed), fail(failed)
    unmatched_record("main", Movement("bank-1", "", True, 700, "USD", "Card fee"))
    page, many = opened()
    row = [cell.text for cell in soup(page).select("#owed tbody td")]
    assert row == ["shop", "400.00 USD", "-", "200.00 USD", "100.00 USD", "100.00 USD"]
    assert "7.00 USD left the account of main" in words(page)
    assert (many, len(listed(page))) == (few, 4)
    sandbox = operator.get(list_url(Payout, realm="sandbox"))
    assert (listed(sandbox), soup(sandbox).select("#owed, #unmatched")) == ([], [])


def test_each_state_offers_only_its_safe_acts_and_the_order_tells_the_story(buy, operator):
    payout = buy()
    assert offered(operator, payout) == ["confirm"]
    claim(payout)
    assert offered(operator, payout) == ["confirm", "fail"]
    send(operator, url_of(payout, "fail"), reason="<b>Closed</b>")
    assert offered(operator, payout) == ["retry"]
    assert "100.00 USD to shop failed <b>Closed</b>." in attention(operator)
    send(operator, reverse("admin:act", args=["payout", payout.id, "retry"]))
    send(operator, url_of(payout, "confirm"), reference="T-1")
    assert offered(operator, payout) == ["returned"]
    send(operator, url_of(payout, "returned"), reason="No such account")
    assert "is due" in words(send(operator, url_of(payout, "retry")))

    story = words(operator.get(url_of(payout.order)))
    for step in ("fell due", "was sent", "failed", "made by hand", "was paid 100.00", "came back"):
        assert step in story
    assert ("DE ••••3000" in story, IBAN in story, "cannot be read" in story) == (
        True,
        False,
        False,
    )
    statement = words(operator.get(url_of(payout.wallet, "statement")))
    assert "Paid to suppliers 100.00 USD Payouts that came back 100.00 USD" in statement
    assert_books_agree()


def test_a_word_about_one_attempt_is_not_taken_for_the_next(buy, operator):
    claim(payout := buy())
    opened = filled_in(operator.get(url_of(payout, "fail")))
    fail(payout)
    payouts.payout_retry(actor=cast.operator(), payout_id=payout.id)
    claim(payout)
    stale = operator.post(url_of(payout, "fail"), opened | {"reason": "Never left"})
    assert "Nothing was recorded" in words(stale)
    assert payout_for(payout.order).state == "sent"


def test_a_long_silence_needs_attention_and_offers_no_retry(buy, operator):
    claim(buy())
    assert "No word" not in attention(operator)
    Payout.objects.update(changed_at=clock.now() - timedelta(days=5))
    assert "No word of 100.00 USD to shop" in attention(operator)
    assert "Retry" not in attention(operator)


def test_an_owner_changes_an_account_and_an_operator_chooses(buy, browse, operator):
    payout, owner = buy(), browse("owner")
    edit = url_of(payout.order.seller, "edit")
    assert "check digits" in errors(send(owner, edit, iban=OTHER_IBAN[:-1] + "0"))["iban"]
    assert "DE ••••3000" in words(send(owner, edit, name="The Shop"))
    saved = send(owner, edit, iban=OTHER_IBAN)
    assert "GB ••••5432" in words(saved)
    assert OTHER_IBAN not in saved.text + owner.get(edit).text

    assert "Held: account changed" in words(operator.get(list_url(Payout)))
    assert "waits for a choice of account" in attention(operator)
    assert offered(operator, payout) == ["redirect"]
    send(operator, url_of(payout, "redirect"), account=account_stated(iban=IBAN).id)
    assert "waits for a choice" not in attention(operator)
    assert str(claim(payout).account) == "DE ••••3000"


def test_a_frozen_payout_is_marked_and_not_offered(buy, operator):
    payout = buy()
    freeze_set(actor=cast.operator(), scope="seller", target_id="shop", frozen=True, reason="Hm")
    assert "Held: frozen" in words(operator.get(list_url(Payout)))
    assert offered(operator, payout) == []


def test_after_a_restore_what_was_paid_is_recorded_before_anything_can_go(buy, operator):
    paid, unpaid = buy(), buy()
    assert errors(send(operator, url_of(paid, "forgotten"), reference="T-1"))
    reconciliation.payouts_hold_for_restore()
    unmatched_record("main", Movement("bank-1", "", True, 700, "USD"))
    assert "Held: not reconciled" in words(operator.get(list_url(Payout)))
    assert "wait until it is reconciled" in attention(operator)
    assert offered(operator, paid) == ["forgotten"]
    send(operator, url_of(paid, "forgotten"), reference="T-1")

    blocked = send(operator, list_url(Payout, "reconcile"))
    assert "is not reconciled" in words(blocked)
    send(operator, soup(blocked).select_one("#unmatched a")["href"], reason="A card fee")
    assert "main is reconciled" in words(send(operator, list_url(Payout, "reconcile")))
    assert "reconciled" not in attention(operator)
    assert (payout_for(paid.order).state, claim(unpaid).number) == ("paid", 1)
    assert_books_agree()


def test_an_owner_sets_a_wallets_method(browse):
    url, owner = url_of(cast.wallet(), "paying"), browse("owner")
    assert "from_account" in errors(send(owner, url, method="external", from_account=IBAN))
    send(owner, url, method="external")
    assert Wallet.objects.get().payout_method == "external"
