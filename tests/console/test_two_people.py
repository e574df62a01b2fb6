"""Two-person control through the console, the inbox and the command line."""

import re

import pytest
from django.apps import apps
from django.core import serializers
from django.test import Client

from approvals.notify.manage import webhook_set
from kernel.models import ChangeRequest, SellerAccount
from kernel.services.agents import agent_authenticate
from kernel.services.people import user_issue_token
from tests.support import cast, paying
from tests.support.books import assert_books_agree
from tests.support.control import second_owner, switch_on

pytestmark = pytest.mark.django_db

IBAN = "GB82WEST12345698765432"
PASSWORD = "a password for someone else"


def browser(actor):
    client = Client()
    client.force_login(actor.user, "django.contrib.auth.backends.ModelBackend")
    return client


def everything():
    """Every row of the kernel, the catalog and the staff, but for the requests and their log."""
    skipped = {"ChangeRequest", "Event", "UnsealedHead"}
    labels = ("kernel", "marketplace", "auth")
    models = [each for label in labels for each in apps.get_app_config(label).get_models()]
    models.append(apps.get_model("approvals.Webhook"))
    rows = [each.objects.order_by("pk") for each in models if each.__name__ not in skipped]
    return serializers.serialize("json", [row for table in rows for row in table])


def test_one_owner_who_tries_every_door_alone_moves_no_money_to_a_new_place(kavach, tmp_path):
    eve = cast.person("eve", "owner", "approver", "operator", "auditor")
    bot, lamp = paying.paying_buyer(), cast.product("Lamp")
    paying.set_account(iban="DE89370400440532013000")
    account = SellerAccount.objects.get().bank_account_id
    approver = cast.approver().user
    webhook_set(actor=eve, add_as="books", name="Books", url="http://127.0.0.1:9/books")
    switch_on()
    client, token = browser(eve), user_issue_token(actor=eve, user=eve.user)
    before = everything()

    policy, catalog = tmp_path / "policy.toml", tmp_path / "mule.csv"
    policy.write_text('[[review.tiers]]\nabove = "999999.00"')
    catalog.write_text("title,price\nNothing,900.00\n")
    commands = [
        "seller update shop --payee mule",
        f"seller update shop --iban {IBAN}",
        "seller update shop --shipping 500",
        "seller update shop --name Eve",
        f"seller add mule --iban {IBAN}",
        f"catalog import {catalog} --seller mule --currency USD",
        "address add home --name Eve --line Lane --city Hull --postal-code H1 --country GB",
        f"policy set main {policy}",
        "wallet add own --currency USD --approve-above 999999.00 --payouts external",
        "wallet update main --payouts none",
        "wallet fund main 5.00",
        "mandate grant --agent bot --wallet main --budget 5000.00",
        "agent add own",
        "agent rotate bot",
        "control two-person off",
    ]
    for line in commands:
        ran = kavach(*line.split(), "--as", "eve", "--json")
        assert (ran.status, list(ran.json)) == (0, ["change"]), line
        assert ran.json["change"]["state"] == "pending"
    said = kavach("wallet", "fund", "main", "6.00", "--as", "eve").out
    assert said.startswith("Nothing has changed yet.")

    hook = {"name": "Books", "url": "http://127.0.0.1:9/eve", "format": "json", "topics": "orders"}
    forms = {
        "auth/user/add": {"username": "twin", "password": PASSWORD, "roles": "owner"},
        f"auth/user/{approver.pk}/password": {"password": PASSWORD},
        f"auth/user/{second_owner().user.pk}/password": {"password": PASSWORD},
        f"auth/user/{approver.pk}/edit": {"roles": "owner", "active": "on"},
        "kernel/agent/bot/rotate": {},
        "kernel/wallet/main/fund": {"amount": "7", "key": "once"},
        "approvals/webhook/books/edit": hook,
        "approvals/webhook/books/rotate": {},
        "controls": {"initial-two_person": "True"},
    }
    for path, data in forms.items():
        page = client.post(f"/admin/{path}/", data, follow=True)
        assert "Nothing has changed yet. Another owner must confirm it." in page.text, path

    for change in kavach("change", "list", "--state", "pending", "--json").json:
        answer = {"answer": "confirm", "digest": change["digest"]}
        assert client.post(f"/inbox/changes/{change['id']}/", answer).status_code == 403
        ran = kavach("change", "confirm", change["id"], "--digest", change["digest"], "--as", "eve")
        assert ran.status == 1
    assert (
        client.get("/v1/mandates", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    )

    assert everything() == before
    assert "Changes that wait for an owner" in browser(second_owner()).get("/admin/attention/").text
    payout = paying.payout_for(bot.buy(lamp))
    assert (payout.account_id, paying.owed_to("mule")) == (account, 0)
    assert_books_agree()


def test_an_owner_confirms_in_the_inbox_and_the_author_collects_the_key(kavach):
    bot = cast.buyer()
    cast.product()
    switch_on()
    author, second = browser(cast.owner()), browser(second_owner())
    kavach("seller", "update", "shop", "--payee", "<b>mule</b>", "--as", "owner")
    path = author.post("/admin/kernel/agent/bot/rotate/").url
    digest = ChangeRequest.objects.latest("id").digest

    both = browser(cast.person("both", "owner", "approver"))
    assert "2 changes wait for you" in both.get("/inbox/").text
    page = second.get("/inbox/changes/").text
    assert re.search(r"Payee</th>\s*<td><bdi>shop</bdi></td>\s*<td><b><bdi>&lt;b&gt;mule", page)
    assert browser(cast.approver()).get(path).status_code == 404
    assert second.post(path, {"answer": "confirm", "digest": "other"}).status_code == 409
    assert second.post(path, {"answer": "decline"}).status_code == 422
    page = second.post(path, {"answer": "confirm", "digest": digest}, follow=True).text
    assert "Confirmed</strong> by second" in page
    assert "kva_" not in page
    assert second.post(path, {"answer": "collect"}).status_code == 403

    [key] = re.findall(r"kva_[\w-]+", author.post(path, {"answer": "collect"}).text)
    assert agent_authenticate(key) == bot.agent
    assert key not in author.post(path, {"answer": "collect"}).text

    [payee] = kavach("change", "list", "--state", "pending", "--json").json
    declined = kavach(
        "change", "decline", payee["id"], "--reason", "No", "--as", "second", "--json"
    )
    assert declined.json["state"] == "declined"
    assert "Declined" in author.get("/inbox/changes/").text


def test_only_owners_see_a_new_account_in_full_and_only_while_it_waits(kavach):
    cast.product()
    switch_on()
    kavach("seller", "update", "shop", "--iban", IBAN, "--as", "owner")
    change = ChangeRequest.objects.get()
    path, second = f"/inbox/changes/{change.id}/", browser(second_owner())
    assert IBAN in second.get(path).text
    assert IBAN not in browser(cast.auditor()).get(path).text
    page = second.post(path, {"answer": "confirm", "digest": change.digest}, follow=True).text
    assert ("Confirmed" in page, IBAN in page) == (True, False)


def test_with_the_control_off_a_change_needs_attention_until_another_owner_has_seen_it(kavach):
    cast.product()
    author, second = browser(cast.owner()), browser(second_owner())
    kavach("seller", "update", "shop", "--payee", "mule", "--as", "owner")
    change = ChangeRequest.objects.get()
    path, seen = f"/inbox/changes/{change.id}/", f"/admin/attention/alone/{change.id}/seen/"
    page = second.get(path).text
    assert ("Made alone" in page, "mule" in page, "Nothing was" in page) == (True, True, False)
    assert second.post(path, {"answer": "decline", "reason": "No"}).status_code == 409

    assert "another owner must see it" in author.post(seen, follow=True).text
    assert "owner made this change" in second.get("/admin/attention/").text
    assert "owner made this change" not in second.post(seen, follow=True).text
    assert_books_agree()
