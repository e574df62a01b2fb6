import json
from datetime import timedelta
from decimal import Decimal
from unittest import mock

import pytest
from django.core import serializers
from django.db import transaction

from approvals.changes import change_parts, change_view
from approvals.models import Delivery, Webhook
from approvals.notify.manage import webhook_remove, webhook_rotate, webhook_set
from kernel import clock
from kernel.access import Via, actor_named
from kernel.audit import chains
from kernel.audit.looser import is_looser
from kernel.errors import ConflictError, ForbiddenError, InvalidError
from kernel.formats.events import canonical
from kernel.models import (
    ChangeRequest,
    Control,
    Event,
    Mandate,
    SecondFactor,
    SellerAccount,
    Wallet,
)
from kernel.policy_file import policy_from_toml
from kernel.rules.policy import Policy
from kernel.services import agents, people
from kernel.services.addresses import address_add, address_erase
from kernel.services.audit import audit_verify
from kernel.services.bank_accounts import account_stated
from kernel.services.changes import change_collect, change_decline, changes_sweep
from kernel.services.controls import control_set
from kernel.services.freezes import freeze_set
from kernel.services.mandates import mandate_add_budget, mandate_grant, mandate_revoke
from kernel.services.merchants import merchant_block
from kernel.services.payout_methods import wallet_add_with_payouts, wallet_set_payouts
from kernel.services.payouts import payout_redirect
from kernel.services.policies import policy_set
from kernel.services.sellers import seller_add, seller_update
from kernel.services.shops import shop_add, shop_move
from kernel.services.wallets import wallet_add, wallet_fund, wallet_withdraw
from tests.support import cast, paying
from tests.support.books import assert_books_agree
from tests.support.control import asked, confirm, second_owner, switch_on

pytestmark = pytest.mark.django_db

IBAN = "GB82WEST12345698765432"
PASSWORD = "a password for someone else"
HOOK = "http://127.0.0.1:9/hook/hidden-path"
STREET = "7 Quiet Lane"
PUBLIC_KEY = "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"


@pytest.fixture
def bot():
    cast.product()
    cast.address()
    cast.approver()
    webhook_set(actor=cast.owner(), add_as="books", name="Books", url=HOOK, topics=["orders"])
    buyer = cast.buyer()
    switch_on()
    merchant_block(actor=cast.owner(), merchant="example.org", blocked=True, reason="A swindle")
    return buyer


def payee():
    return SellerAccount.objects.get(pk="shop").payee


def logged():
    """All that the log holds, but for the requests' own chains."""
    return Event.objects.exclude(chain__startswith="change:").count()


def covered_calls(bot):
    approver = cast.approver().user
    address = {
        "name": "Dock",
        "lines": [STREET],
        "city": "Hull",
        "postal_code": "",
        "country": "GB",
    }
    hook = {"webhook_id": "books", "name": "Books", "topics": ["orders"]}
    shop, terms = {"seller_id": "shop"}, {"budget": 5, "ship_to": ["hq"], "every": "month"}
    return [
        (seller_add, {"seller_id": "mule", "bank_account": account_stated(iban=IBAN)}),
        (seller_update, shop | {"payee": "mule"}),
        (seller_update, shop | {"bank_account": account_stated(iban=IBAN)}),
        (seller_update, shop | {"endpoint": "http://127.0.0.1:9/", "public_key": PUBLIC_KEY}),
        (seller_update, shop | {"terms": {"email": "mule@example.com"}}),
        (seller_update, shop | {"terms": {"tax_rate": Decimal("12.5"), "net_days": 3}}),
        (shop_add, {"seller_id": "store", "url": "https://store.example.com"}),
        (shop_move, {"seller_id": "store", "url": "https://other.example.com"}),
        (merchant_block, {"merchant": "example.org", "blocked": False, "reason": "A mistake"}),
        (address_add, {"address_id": "dock", **address}),
        (policy_set, {"wallet_id": "main", "policy": Policy.default("USD", approve_above=10**8)}),
        (wallet_add, {"wallet_id": "loose", "currency": "EUR"}),
        (
            wallet_add_with_payouts,
            {"wallet_id": "paying", "currency": "EUR", "payouts": {"method": "external"}},
        ),
        (wallet_fund, {"wallet_id": "main", "amount": 100}),
        (wallet_set_payouts, {"wallet_id": "main", "method": "external"}),
        (
            mandate_grant,
            {"agent_id": "bot", "wallet_id": "main", "lifetime": timedelta(9), **terms},
        ),
        (mandate_add_budget, {"mandate_id": bot.mandate.id, "amount": 5, "reason": "More"}),
        (agents.agent_add, {"agent_id": "other"}),
        (agents.agent_rotate_key, {"agent_id": "bot"}),
        (agents.agent_set_public_key, {"agent_id": "bot", "public_key": PUBLIC_KEY}),
        (people.user_add, {"username": "twin", "groups": ["owner"], "password": PASSWORD}),
        (people.user_update, {"user": approver, "groups": ["approver", "finance"]}),
        (people.user_update, {"user": approver, "email": "owner@example.com"}),
        (people.user_set_password, {"user": approver, "password": PASSWORD}),
        (webhook_set, {"name": "Copy", "url": HOOK}),
        (webhook_set, hook | {"url": f"{HOOK}/other"}),
        (webhook_set, hook | {"topics": ["orders", "alerts"]}),
        (webhook_rotate, {"webhook_id": "books"}),
        (control_set, {"name": "two_person", "on": False}),
    ]


def test_each_covered_change_waits_for_another_owner_and_stores_no_secret(bot):
    for service, arguments in covered_calls(bot):
        before = logged()
        change = asked(service, **arguments)
        with pytest.raises(ForbiddenError, match="another owner"):
            confirm(change, cast.owner())
        assert logged() == before, change.title
        assert all(rows for _, rows in change_parts(change)), change.title
        stored = serializers.serialize("json", [change, *Event.objects.all()])
        assert not [each for each in (IBAN, PASSWORD, "hidden-path", STREET) if each in stored]

        assert confirm(change).state == "confirmed"
        assert logged() > before, change.title

    assert cast.approver().user.check_password(PASSWORD)
    assert set(ChangeRequest.objects.values_list("call", flat=True)) == {""}
    assert not Control.objects.exists()
    assert audit_verify().problems == ()


def test_tightening_freezing_and_revoking_never_wait(bot):
    owner, operator = cast.owner(), cast.operator()
    policy_set(actor=owner, wallet_id="main", policy=Policy.default("USD", approve_above=5))
    wallet_withdraw(actor=owner, wallet_id="main", amount=5, reason="Too much")
    mandate_revoke(actor=owner, mandate_id=bot.mandate.id)
    agents.agent_revoke_key(actor=owner, agent_id="bot")
    address_erase(actor=owner, address_id="hq")
    people.user_update(actor=owner, user=cast.approver().user, groups=[], active=False)
    people.user_set_password(actor=owner, user=owner.user, password=PASSWORD)
    webhook_set(actor=owner, webhook_id="books", name="Old books", topics=[], active=False)
    webhook_remove(actor=owner, webhook_id="books")
    wallet_add(actor=owner, wallet_id="play", currency="USD", sandbox=True)
    wallet_fund(actor=owner, wallet_id="play", amount=5)
    for frozen in (True, False, True):
        freeze_set(actor=operator, scope="all", frozen=frozen, reason="A drill")
    assert not ChangeRequest.objects.exists()

    other = cast.person("other", "operator")
    confirm(asked(freeze_set, other, scope="all", frozen=False, reason="It is over"))
    assert audit_verify().problems == ()


def test_a_request_is_checked_as_it_is_made_and_asking_twice_makes_one(bot):
    with pytest.raises(InvalidError):
        wallet_fund(actor=cast.owner(), wallet_id="main", amount=-5)
    with pytest.raises(ForbiddenError, match="owner role"):
        wallet_fund(actor=cast.approver(), wallet_id="main", amount=5)
    first, again = (asked(wallet_fund, wallet_id="main", amount=5) for _ in range(2))
    assert first == again == ChangeRequest.objects.get()

    bot.buy(cast.product())  # spending does not make funding stale
    confirm(first)
    with pytest.raises(ConflictError, match="no longer pending"):
        confirm(first)
    assert Wallet.objects.get().balance == 1_000_000 - 10_000 + 5


def test_a_request_goes_stale_even_if_the_other_change_was_undone(bot):
    change = asked(seller_update, seller_id="shop", payee="mule")
    for name in ("interim", "shop"):
        confirm(asked(seller_update, seller_id="shop", payee=name))
    with pytest.raises(ConflictError, match="no longer as it was"):
        confirm(change)
    assert (payee(), ChangeRequest.objects.get(pk=change.id).state) == ("shop", "stale")


def test_a_request_ends_with_its_authors_role(bot):
    change = asked(seller_update, seller_id="shop", payee="mule")
    people.user_update(actor=second_owner(), user=cast.owner().user, active=False)
    with pytest.raises(ConflictError, match="owner role"):
        confirm(change)
    assert payee() == "shop"


def test_an_expired_declined_or_altered_request_changes_nothing(bot):
    late, declined, altered = (
        asked(seller_update, seller_id="shop", payee=name) for name in ("a", "b", "c")
    )
    change_decline(actor=second_owner(), change_id=declined.id, reason="Who is that?")
    ChangeRequest.objects.filter(pk=altered.id).update(call=late.call)
    with pytest.raises(ConflictError, match="declined"):
        confirm(declined)
    with pytest.raises(ConflictError, match="digest"):
        confirm(altered)
    with pytest.raises(ForbiddenError):
        confirm(late, cast.approver())
    with clock.read_from(lambda: late.expires_at + timedelta(1)):
        with pytest.raises(ConflictError, match="expired"):
            confirm(late)
        changes_sweep()
    assert payee() == "shop"
    assert set(ChangeRequest.objects.values_list("state", "call")) == {
        ("expired", ""),
        ("declined", ""),
    }


def test_two_owners_count_as_one_while_either_has_a_password_that_the_other_chose(bot):
    confirm(asked(people.user_add, username="twin", groups=["owner"], password=PASSWORD))
    twin = actor_named("twin", via=Via.INBOX)
    pairs = [(cast.owner(), twin), (twin, cast.owner())]
    changes = [(asked(wallet_fund, one, wallet_id="main", amount=5), other) for one, other in pairs]
    for change, other in changes:
        with pytest.raises(ForbiddenError, match="owner chose the password of twin"):
            confirm(change, other)
    people.user_set_password(actor=twin, user=twin.user, password=f"{PASSWORD}, changed")
    assert [confirm(*each).state for each in changes] == ["confirmed"] * 2


def test_a_new_key_goes_to_its_author_alone_and_once(bot):
    change = confirm(asked(agents.agent_rotate_key, agent_id="bot"))
    with pytest.raises(ForbiddenError):
        change_collect(actor=second_owner(), change_id=change.id)
    key = change_collect(actor=cast.owner(), change_id=change.id)
    assert agents.agent_authenticate(key) == bot.agent
    assert key not in change.secret + change_view(change).model_dump_json()
    with pytest.raises(ConflictError):
        change_collect(actor=cast.owner(), change_id=change.id)

    edit = asked(webhook_set, webhook_id="books", name="Books", topics=["orders", "alerts"])
    assert confirm(edit).secret == ""
    rotated = confirm(asked(webhook_rotate, webhook_id="books"))
    assert change_collect(actor=cast.owner(), change_id=rotated.id) == Webhook.objects.get().secret


def test_whoever_changed_an_account_cannot_alone_send_a_payout_to_it():
    both = cast.person("both", "owner", "operator")
    buyer, item = paying.paying_buyer(), cast.product()
    paying.set_account(iban="DE89370400440532013000")
    order = buyer.buy(item)
    switch_on()
    account = account_stated(iban=IBAN)
    confirm(asked(seller_update, both, seller_id="shop", bank_account=account))

    change = asked(payout_redirect, both, payout_id=order.id, account_id=account.id)
    assert paying.payout_for(order).account_id != account.id
    confirm(change)
    assert paying.payout_for(order).account_id == account.id
    assert_books_agree()


def test_a_service_that_nobody_covered_is_refused(bot):
    with pytest.raises(ForbiddenError, match="no second owner"):
        wallet_fund.__wrapped__(actor=cast.owner(), wallet_id="main", amount=5)


def test_the_audit_finds_a_change_that_had_no_second_person(bot):
    change = confirm(asked(wallet_fund, wallet_id="main", amount=5))
    for stamp in ({}, {"change": change.id, "confirmed_by": "second"}):
        with mock.patch.object(chains.gate, "admit", return_value=stamp), transaction.atomic():
            mandate_grant(actor=cast.owner(), agent_id="bot", wallet_id="main", budget=5)
    Control.objects.all().delete()

    switched, *alone = audit_verify().problems
    assert switched == "The control two_person is not as the installation's events record."
    assert ["(mandate.granted, by owner) had no second person" in each for each in alone] == [
        True
    ] * 2
    assert Mandate.objects.count() == 3


def test_with_the_control_off_the_other_owners_hear_and_one_person_hears_nothing(settings):
    settings.EMAIL_HOST = "127.0.0.1"
    cast.buyer()
    with pytest.raises(ConflictError, match="two active owners"):
        control_set(actor=cast.owner(), name="two_person", on=True)
    assert not Delivery.objects.exists()

    second = second_owner().user
    policy = Policy.default("USD", approve_above=99_999_900)
    policy_set(actor=cast.owner(), wallet_id="main", policy=policy)
    people.user_update(actor=cast.owner(), user=second, email="elsewhere@example.com")
    people.user_update(actor=cast.owner(), user=second, groups=[])

    mail = Delivery.objects.order_by("created_at", "to")
    assert [(each.to.partition("@")[0], each.subject) for each in mail] == [
        ("second", "Changed by owner alone: Set the policy of wallet main"),
        ("elsewhere", "Changed by owner alone: Change the access of second"),
        ("second", "Changed by owner alone: Change the access of second"),
        ("elsewhere", "second is no longer an owner"),
    ]
    assert "from '1,000.00 USD' to '999,999.00 USD'" in mail[0].body
    assert "/admin/attention/" in mail[0].body


def test_owners_hear_of_credentials_changed_from_the_shell(kavach, settings):
    switch_on()
    ann = cast.approver("ann")
    SecondFactor.objects.create(user=ann.user, secret="unused", last_step=0, recovery_hashes=[])
    settings.EMAIL_HOST = "127.0.0.1"
    people.user_issue_token(actor=ann, user=ann.user)
    assert not Delivery.objects.exists()

    token = kavach("user", "token", "ann", "--json").json["token"]
    password = kavach("user", "password", "ann", "--json").json["password"]
    kavach("user", "reset-codes", "ann")

    mail = Delivery.objects.order_by("created_at", "to")
    assert [(each.to, each.subject) for each in mail] == [
        (f"{owner}@example.com", f"Changed by kavach:shell alone: {title} of ann")
        for title in (
            "Issue an API token in the name",
            "Set the password",
            "Remove the one-time codes",
        )
        for owner in ("owner", "second")
    ]
    assert not any(token in each.body or password in each.body for each in mail)
    assert all("/admin/kernel/event/" in each.body for each in mail)
    assert audit_verify().problems == ()


TIERS = """
[[review.tiers]]
above = "100.00"
[[review.tiers]]
above = "500.00"
group = "finance"
approvers = 2
"""
REVIEW = '[review]\nunreviewed_per_day = "100.00"\n'


@pytest.mark.parametrize(
    ("toml", "looser"),
    [
        (REVIEW + TIERS.replace('"100.00"', '"50.00"'), False),
        (REVIEW + TIERS.replace('"100.00"', '"100.01"'), True),
        (REVIEW + TIERS.replace('"500.00"', '"500.01"'), True),
        (REVIEW + TIERS.replace("= 2", "= 3"), False),
        (REVIEW + TIERS.replace("= 2", "= 1"), True),
        (REVIEW + TIERS.replace("finance", "friends"), True),
        (REVIEW + TIERS + 'window = "49h"', True),
        (REVIEW + TIERS + '[[review.tiers]]\nabove = "900.00"\ngroup = "finance"', True),
        (REVIEW.replace("100", "101") + TIERS, True),
        (REVIEW + 'split_window = "0s"' + TIERS, True),
        (REVIEW + 'denial_window = "30d"\nnew_sellers = true' + TIERS, False),
        (REVIEW + "grantor_may_approve = false" + TIERS, False),
        (REVIEW + "grantor_may_approve = false\nmax_markup_pct = 26" + TIERS, True),
        (REVIEW + TIERS + "[limits]\nwaiting_orders = 21", True),
        (REVIEW + TIERS + "[limits]\nwaiting_orders = 19", False),
    ],
)
def test_a_policy_is_looser_if_it_is_so_in_any_respect(toml, looser):
    old, new = (
        json.loads(canonical(policy_from_toml(each, "USD"))) for each in (REVIEW + TIERS, toml)
    )
    assert is_looser(old, new) == looser
