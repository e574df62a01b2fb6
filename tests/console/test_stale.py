"""A page that was left open, or is sent again, undoes and repeats nothing."""

from datetime import timedelta

import pytest
from django_celery_beat.models import IntervalSchedule, PeriodicTask
from nacl.signing import SigningKey

from approvals.models import Webhook
from approvals.notify.manage import webhook_set
from kavach_site.console.admin import sellers
from kavach_site.console.common.display import list_url, url_of
from kernel.calendar import today
from kernel.formats.jws import b64encode
from kernel.models import Agent, Delegation, Event, PersonToken, SellerAccount
from kernel.services.catalog import review_save
from kernel.services.controls import controls_state
from kernel.services.merchants import merchant_block
from kernel.services.sellers import seller_update
from tests.approvals.doors import with_token
from tests.console.reading import filled_in, soup, words
from tests.support import cast
from tests.support.control import switch_on

HOOK = "http://127.0.0.1:9/hook"
SAVE = {"save": ""}


def public_key():
    return b64encode(bytes(SigningKey.generate().verify_key))


def review(shop):
    return review_save(actor=cast.owner(), product_id=shop.lamp.id, rating=5, text="Bright")


def webhook(shop):
    return webhook_set(actor=cast.owner(), name="Chat", url=HOOK)


def job(shop):
    hourly = IntervalSchedule.objects.create(every=1, period="hours")
    return PeriodicTask.objects.create(name="Report", task="reports.send", interval=hourly)


@pytest.fixture
def staff(browse):
    return browse("owner", "operator", "approver")


# The record, its page, what someone else saves, and what is then typed in the page left open.
EDITS = {
    "user": (lambda shop: cast.approver().user, "edit", {"active": []}, {"email": ["a@x.example"]}),
    "roles": (lambda shop: cast.approver().user, "edit", {"roles": []}, {"email": ["a@x.example"]}),
    "seller": (lambda shop: shop.lamp.seller, "edit", {"payee": ["ltd"]}, {"name": ["Shop"]}),
    "product": (lambda shop: shop.lamp, "edit", {"listed": []}, {"price": ["140.00"]}),
    "stock": (lambda shop: shop.lamp, "edit", {"stock": ["3"]}, {"stock": ["20"]}),
    "marks": (lambda shop: shop.lamp, "marks", {"marks": ['["colour", "red"]']}, {}),
    "review": (review, "edit", {"rating": ["1"]}, {"text": ["Dim"]}),
    "webhook": (webhook, "edit", {"active": []}, {"name": ["Ledger"]}),
    "schedule": (job, "edit", {"cron": ["0 3 * * *"]}, {"cron": ["0 4 * * *"]}),
    "key": (lambda shop: shop.bot.agent, "sign", {"public_key": [public_key()]}, {}),
    "policy": (
        lambda shop: shop.paid.wallet,
        "policy",
        {"above_1": ["5000.00"]},
        {"max_markup_pct": ["10"]},
    ),
}


@pytest.mark.parametrize(("make", "page", "theirs", "mine"), EDITS.values(), ids=EDITS)
def test_a_stale_save_is_refused_and_then_keeps_both_changes(shop, staff, make, page, theirs, mine):
    url = url_of(make(shop), page)
    opened = filled_in(staff.get(url))
    assert staff.post(url, opened | theirs | SAVE).status_code == 302
    events = Event.objects.count()

    refused = staff.post(url, opened | mine | SAVE)
    assert "Nothing was saved" in words(refused)
    assert soup(refused).select("#stale tbody tr")
    assert Event.objects.count() == events

    assert staff.post(url, filled_in(refused) | SAVE).status_code == 302
    saved = filled_in(staff.get(url))
    assert {name: saved.get(name, []) for name in theirs | mine} == theirs | mine


def test_a_role_taken_away_does_not_return_with_another_that_is_given(staff):
    user = cast.approver("ana", "operator").user
    url = url_of(user, "edit")
    opened = filled_in(staff.get(url))
    staff.post(url, opened | {"roles": ["approver"]})
    refused = staff.post(url, opened | {"roles": ["approver", "operator", "auditor"]})
    staff.post(url, filled_in(refused))
    assert {group.name for group in user.groups.all()} == {"approver", "auditor"}


def test_a_typed_tier_outlasts_the_removal_of_another(staff):
    url = url_of(cast.wallet(), "policy")
    staff.post(url, filled_in(staff.get(url)) | {"above_1": "5000"} | SAVE)
    opened = filled_in(staff.get(url))
    staff.post(url, opened | {"above_1": ""} | SAVE)
    kept = filled_in(staff.post(url, opened | {"above_2": "9000"} | SAVE))
    assert (kept["above_1"], kept["above_2"]) == ([""], ["9000"])


def test_a_change_just_before_the_lock_is_seen(shop, staff, monkeypatch):
    def overtaken(**change):
        seller_update(actor=cast.owner(), seller_id="shop", payee="ltd")
        return seller_update(**change)

    monkeypatch.setattr(sellers, "seller_update", overtaken)
    url = url_of(shop.lamp.seller, "edit")
    refused = staff.post(url, filled_in(staff.get(url)) | {"name": "Shop"})
    assert filled_in(refused)["name"] == ["Shop"]
    assert SellerAccount.objects.get(pk="shop").payee == "ltd"


@pytest.mark.parametrize("everything", [False, True])
def test_an_old_page_does_not_lift_a_later_freeze(shop, staff, everything):
    freeze, unfreeze = (
        f"/admin/{page}/" if everything else url_of(shop.bot.agent, page)
        for page in ("freeze", "unfreeze")
    )
    why = {"reason": "A leak"}
    staff.post(freeze, why)
    opened = filled_in(staff.get(unfreeze)) | why
    assert staff.post(unfreeze, opened).status_code == 302
    staff.post(freeze, why)
    assert "It stays frozen" in words(staff.post(unfreeze, opened))
    assert Event.objects.filter(action__endswith=".unfrozen").count() == 1


def test_an_old_page_does_not_lift_a_later_block(staff):
    block = {"actor": cast.owner(), "merchant": "paperco.example", "reason": "A swindle"}
    unblock = url_of(merchant_block(**block, blocked=True), "unblock")
    opened = filled_in(staff.get(unblock)) | {"reason": "A mistake"}
    assert staff.post(unblock, opened).status_code == 302
    merchant_block(**block, blocked=True)
    assert "It stays blocked" in words(staff.post(unblock, opened))
    assert SellerAccount.objects.get().blocked


def test_an_old_page_does_not_bring_back_a_delegate(browse):
    ana, url = browse("approver"), "/admin/away/"
    cast.approver("ben"), cast.approver("cy")
    later = str(today() + timedelta(days=9))
    ana.post(url, filled_in(ana.get(url)) | {"delegate": "ben", "until": today()})
    opened = filled_in(ana.get(url))
    ana.post(url, opened | {"delegate": "cy"})
    refused = ana.post(url, opened | {"until": later})
    assert [cell.text for cell in soup(refused).select("#stale td")] == ["Delegate", "ben", "cy"]
    ana.post(url, filled_in(refused))
    absence = Delegation.objects.get()
    assert (absence.delegate.username, str(absence.last_day)) == ("cy", later)


def test_an_old_page_does_not_switch_a_control_back(staff):
    url = "/admin/controls/"
    opened = filled_in(staff.get(url))
    switch_on("own_wallets")
    refused = staff.post(url, opened | {"two_person": "on"})
    assert "Nothing was saved" in words(refused)
    staff.post(url, filled_in(refused))
    assert all(controls_state().values())


def test_a_page_that_shows_a_secret_acts_once(shop, staff):
    pages = {
        list_url(Agent, "add"): {"id": "scout"},
        url_of(shop.bot.agent, "rotate"): {},
        list_url(Webhook, "add"): {"name": "Ledger", "url": HOOK, "format": "json"},
        url_of(webhook(shop), "rotate"): {},
        "/admin/token/": {},
    }
    for url, typed in pages.items():
        form = filled_in(staff.get(url)) | typed
        secret = soup(staff.post(url, form)).select_one("#secret").text
        events = Event.objects.count()
        again = staff.post(url, form, follow=True)
        assert secret not in again.text, url
        assert "already" in words(again) or "Nothing was replaced" in words(again), url
        assert Event.objects.count() == events, url


def test_a_reload_does_not_bring_back_an_agent_that_was_shut_out(shop, staff):
    rotate, revoke = url_of(shop.bot.agent, "rotate"), url_of(shop.bot.agent, "revoke")
    staff.post(revoke)
    form = filled_in(staff.get(rotate))
    for url in (rotate, revoke, rotate):
        staff.post(url, form)
    assert Agent.objects.get().key_hash is None


def test_the_token_page_says_whether_there_is_one_and_revokes_it(browse):
    approver, url = browse("approver"), "/admin/token/"
    assert "You have no token" in words(approver.get(url))
    bot = with_token(cast.approver())
    assert "You have a token" in words(approver.get(url))
    assert "You have no token" in words(approver.post(url, {"revoke": ""}, follow=True))
    assert bot.get("/v1/approvals").status_code == 401
    assert not PersonToken.objects.exists()
    assert Event.objects.get(action="user.token_revoked").actor == "approver"
