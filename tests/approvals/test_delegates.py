"""Delegates, and approvers who see only the wallets that can ask them."""

import json
from datetime import timedelta

import pytest
from django.test import Client

from approvals import messages
from approvals.board import Board
from approvals.live.poller import Poller
from approvals.viewers import Viewer
from kernel import clock
from kernel.calendar import today
from kernel.errors import ConflictError, ForbiddenError, InvalidError
from kernel.models import Delegation
from kernel.services.audit import audit_verify, order_replay
from kernel.services.delegates import user_away, user_back
from kernel.services.mandates import mandate_add_budget
from kernel.services.people import user_issue_token, user_update
from tests.support import cast, tampering
from tests.support.books import assert_books_agree
from tests.support.control import asked, confirm, switch_on

pytestmark = pytest.mark.django_db

FINANCE = '[[review.tiers]]\nabove = "100.00"\ngroup = "finance"\napprovers = 2'


@pytest.fixture
def order():
    cast.wallet(policy=FINANCE)
    return cast.buyer().buy(cast.product("Sofa", 50_000))


def finance(name):
    return cast.approver(name, "finance")


def away(person, delegate, days=0):
    user_away(
        actor=person, user=person.user, until=today() + timedelta(days), delegate=delegate.user
    )


def access(order, person):
    return Board.read().access(order.id, Viewer.of(person.user))


def browser(actor):
    client = Client()
    client.force_login(actor.user, "django.contrib.auth.backends.ModelBackend")
    return client


def test_a_delegates_answer_records_both_and_neither_counts_twice(order, kavach):
    fay, gil, dee = finance("fay"), finance("gil"), cast.approver("dee")
    assert access(order, dee) == "others"
    ran = kavach("user", "away", "fay", "--until", today(), "--delegate", "dee", "--as", "fay")
    assert ran.status == 0
    away(gil, dee)
    assert access(order, dee) == "open"

    assert cast.approve(order, dee).waiting
    for again in (dee, fay):
        assert access(order, again) == "answered"
        with pytest.raises(ConflictError, match="already"):
            cast.approve(order, again)

    assert cast.approve(order, gil).state == "SETTLED"
    assert list(order.answers.values_list("by", "on_behalf_of")) == [("dee", "fay"), ("gil", "")]
    assert_books_agree()

    def as_another(events):
        tampering.data_of(events, "order.answered")["on_behalf_of"] = "gil"

    tampering.take_control()
    tampering.rewrite(order, as_another)
    assert "not among the answers" in " ".join(order_replay(order.id).problems)


def test_a_delegate_who_may_answer_anyway_counts_once_as_themselves(order):
    fay, gil = finance("fay"), finance("gil")
    away(fay, gil)
    assert cast.approve(order, gil).waiting
    with pytest.raises(ConflictError):
        cast.approve(order, gil)
    assert cast.approve(order, fay).state == "SETTLED"


def test_a_delegate_has_no_more_than_the_absent_approver_has(order):
    fay, dee, eli = finance("fay"), cast.approver("dee"), cast.approver("eli")
    away(fay, dee)
    away(dee, eli)
    with pytest.raises(ForbiddenError):
        cast.approve(order, eli)
    end = Delegation.objects.get(user=fay.user).until
    with clock.read_from(lambda: end):
        assert access(order, dee) == "others"

    cast.approve(order, dee)
    user_update(actor=cast.owner(), user=fay.user, groups=["approver"])
    order.refresh_from_db()
    assert order.decision.approved_by == ()
    assert_books_agree()


def test_a_barred_grantor_cannot_approve_through_a_delegate():
    grantor, dee = cast.person("owner", "owner", "approver", "finance"), cast.approver("dee")
    cast.wallet(policy=f"[review]\ngrantor_may_approve = false\n{FINANCE}")
    order = cast.buyer().buy(cast.product(price=50_000))
    away(grantor, dee)
    assert access(order, dee) == "barred"
    with pytest.raises(ForbiddenError):
        cast.approve(order, dee)


def test_everyone_who_added_to_the_budget_is_barred_like_its_grantor():
    cast.wallet(policy="[review]\ngrantor_may_approve = false\n[[review.tiers]]\nabove = '1.00'")
    bot = cast.buyer()
    order = bot.buy(cast.product())
    adders = [cast.person(name, "owner", "approver") for name in ("ana", "ben")]
    for adder in adders:
        mandate_add_budget(actor=adder, mandate_id=bot.mandate.id, amount=5, reason="More")
    for adder in adders:
        with pytest.raises(ForbiddenError, match="granted this budget"):
            cast.approve(order, adder)
        assert access(order, adder) == "barred"
    assert cast.approve(order).state == "SETTLED"
    assert_books_agree()


def test_naming_a_delegate_is_checked_covered_and_audited(order):
    fay, dee = finance("fay"), cast.approver("dee")
    for delegate, days in ((fay, 0), (cast.auditor(), 0), (dee, -1), (dee, 400)):
        with pytest.raises(InvalidError):
            away(fay, delegate, days)
    terms = {"user": fay.user, "until": today() + timedelta(5), "delegate": dee.user}
    with pytest.raises(ForbiddenError):
        user_away(actor=dee, **terms)

    switch_on()
    change = asked(user_away, fay, **terms, revision=None)
    form = {"delegate": "dee", "until": terms["until"]}
    assert browser(fay).post("/admin/away/", form).url == f"/inbox/changes/{change.id}/"
    assert access(order, dee) == "others"
    confirm(change)
    away(fay, dee, 2)  # sooner back, which never waits
    user_back(actor=fay, user=fay.user)
    assert audit_verify().problems == ()

    Delegation.objects.create(user=fay.user, delegate=dee.user, until=clock.now())
    assert "delegate setting of user fay" in audit_verify().problems[0]


def test_approvers_see_only_the_wallets_that_can_ask_them(order, client):
    dee = cast.approver("dee")
    cast.wallet("petty")
    own = cast.buyer("clerk", "petty").buy(cast.product("Desk", 150_000, seller="desks"))
    denied = cast.buyer("other").buy(cast.product("Yacht", 60_000, seller="yachts"))
    cast.deny(denied, finance("fay"))
    headers = {"Authorization": f"Bearer {user_issue_token(actor=dee, user=dee.user)}"}

    def seen():
        poller, viewer = Poller(), Viewer.of(dee.user)
        pages = ["/inbox/", "/inbox/history/", f"/inbox/{order.id}/"]
        calls = ["/v1/approvals", f"/v1/approvals/{denied.id}"]
        everything = Poller().snapshot(Viewer.of(finance("fay").user))
        news = messages.changed(
            poller.board, viewer, poller._draw([order.id]), everything["recent"]
        )
        return [
            *(browser(dee).get(page).text.replace(page, "") for page in pages),
            *(client.get(call, headers=headers).text for call in calls),
            json.dumps(poller.snapshot(viewer)),
            json.dumps(news),
        ]

    def leaks(text):
        return any(each in text for each in ("Sofa", "Yacht", "wallet:main"))

    assert all(map(leaks, seen()))
    switch_on("own_wallets")
    assert not any(map(leaks, limited := seen()))
    assert own.id in limited[0]
    away(finance("fay"), dee)
    assert all(map(leaks, seen()))
