"""Faults that users of comparable products have reported. Each ends by checking the books.

Those that need a real process or a browser are in test_real_server.py and test_socket.py.
"""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from unittest import mock

import pytest

from agents.suppliers.pricelist import PriceListSeller
from kernel.models import Answer, Event, Hold, Wallet
from kernel.orders.sweep import orders_sweep
from kernel.services.freezes import freeze_set
from kernel.services.mandates import mandate_revoke
from kernel.terms import Cart
from tests.approvals.doors import (
    TWO_PEOPLE,
    answer_by_api,
    answer_in_inbox,
    card_of,
    debits,
    signed_in,
    state_of,
    with_token,
    words,
)
from tests.support import cast
from tests.support.races import race

WAITING = "AWAITING_APPROVAL"
racing = pytest.mark.django_db(transaction=True)


@racing
@pytest.mark.postgres
@pytest.mark.parametrize("ben_approves", [True, False])
def test_two_people_answering_at_once_by_different_doors_make_one_decision(
    order, ana, ben_approves
):
    ben = with_token(cast.approver("ben"))
    by_ana, by_ben = race(
        partial(answer_in_inbox, ana, order),
        partial(answer_by_api, ben, order, approved=ben_approves),
    )

    answer = Answer.objects.get()
    assert sorted([by_ana.status_code, by_ben.status_code]) == [200, 409]
    told = by_ben.json()["message"] if answer.by == "ana" else by_ana.json()["problem"]
    assert told.startswith(f"{answer.by} has already")
    assert (state_of(order), debits(order)) == (
        ("SETTLED", 1) if answer.approved else ("DENIED", 0)
    )


@racing
@pytest.mark.postgres
def test_a_double_click_pays_once(order):
    clicks = [partial(answer_in_inbox, signed_in(cast.approver("ana")), order) for _ in range(2)]

    assert sorted(reply.status_code for reply in race(*clicks)) == [200, 409]
    assert (state_of(order), debits(order)) == ("SETTLED", 1)


@racing
@pytest.mark.postgres
def test_the_last_two_approvals_at_once_pay_once(order, ana, ben):
    cast.set_policy("main", TWO_PEOPLE)

    replies = race(partial(answer_in_inbox, ana, order), partial(answer_in_inbox, ben, order))

    assert [reply.status_code for reply in replies] == [200, 200]
    assert (state_of(order), debits(order)) == ("SETTLED", 1)


def test_one_person_cannot_be_both_approvers(order, ana):
    cast.set_policy("main", TWO_PEOPLE)
    answer_in_inbox(ana, order)

    again = answer_by_api(with_token(cast.approver("ana")), order)

    assert (again.status_code, again.json()["code"]) == (409, "already_answered")
    assert state_of(order) == WAITING


@pytest.mark.parametrize("approved", [True, False])
def test_the_digest_of_other_terms_is_refused(bot, order, ana, approved):
    other = bot.buy(cast.product(price=120_000))

    by_api = answer_by_api(
        with_token(cast.approver("ana")), order, digest=other.digest, approved=approved
    )
    in_inbox = answer_in_inbox(
        ana, order, "approve" if approved else "deny", digest=other.digest, reason="No"
    )

    assert (by_api.status_code, by_api.json()["code"]) == (409, "stale_terms")
    assert in_inbox.status_code == 409
    assert (state_of(order), state_of(other), Answer.objects.count()) == (WAITING, WAITING, 0)


@pytest.mark.parametrize(
    ("scope", "target"),
    [("mandate", ""), ("agent", "bot"), ("seller", "shop"), ("wallet", "main"), ("all", "")],
)
def test_a_revocation_or_a_freeze_while_it_waits_leaves_it_unpaid(bot, order, ana, scope, target):
    if scope == "mandate":
        mandate_revoke(actor=cast.owner(), mandate_id=bot.mandate.id)
    else:
        freeze_set(actor=cast.operator(), scope=scope, target_id=target, frozen=True, reason="Odd")

    assert answer_in_inbox(ana, order).status_code == 409
    assert (state_of(order), debits(order)) == ("REFUSED", 0)
    outcome = words(card_of(ana, order).select_one(".outcome"))
    assert order.decision.violations[0].message in outcome
    assert "GR-5" in outcome


def test_an_approval_runs_the_rules_again_and_a_failure_is_shown(bot, order, ana):
    with mock.patch("kernel.services.mandates.orders_reconsider"):  # as if the process had died
        mandate_revoke(actor=cast.owner(), mandate_id=bot.mandate.id)

    (card,) = answer_in_inbox(ana, order).json()["cards"]

    assert (card["state"], card["failed"], debits(order)) == ("REFUSED", True, 0)
    shown = words(card_of(ana, order))
    assert "Approved, but not paid" in shown
    assert "revoked" in shown
    assert "The total is above 1,000.00 USD." in shown


def test_a_second_approver_required_while_it_waits_keeps_it_waiting(order, ana, ben):
    cast.set_policy("main", TWO_PEOPLE)

    answer_in_inbox(ana, order)
    assert (state_of(order), debits(order)) == (WAITING, 0)
    assert "1 of 2 approvals: ana" in words(card_of(ben, order))

    answer_in_inbox(ben, order)
    assert (state_of(order), debits(order)) == ("SETTLED", 1)


@pytest.mark.parametrize("approved", [True, False])
def test_an_answer_after_the_deadline_expires_it_though_no_sweep_ran(calendar, order, approved):
    ana = with_token(cast.approver("ana"))
    calendar.shift(timedelta(hours=48, seconds=1))

    late = [answer_by_api(ana, order, approved=approved) for _ in range(2)]

    assert [(each.status_code, each.json()["code"]) for each in late] == [(409, "not_waiting")] * 2
    assert (state_of(order), orders_sweep(), Answer.objects.count()) == ("EXPIRED", 0, 0)
    assert (Hold.objects.get().status, Wallet.objects.get().held) == ("released", 0)
    assert Event.objects.filter(action="order.expired").count() == 1


def test_after_a_denial_smaller_orders_from_that_seller_wait_and_show_it(bot, ana):
    answer_in_inbox(ana, bot.buy(cast.product(price=120_000)), "deny", reason="Not this shop")

    for price in (99_900, 60_000, 60_000):
        retry = bot.buy(cast.product(price=price))
        assert (retry.state, cast.reasons(retry)) == (WAITING, ["after_denial"])
        denial = words(card_of(ana, retry).select_one(".why .note"))
        assert denial.startswith("Denied by ana")
        assert "1,200.00 USD, same seller. “Not this shop”" in denial
    assert Wallet.objects.get().balance == 1_000_000


def five_orders_of_400(bot):
    buyers = [bot, *(cast.buyer(f"bot{n}") for n in range(4))]
    quotes = [
        each.quote(cast.product(price=40_000, seller=f"shop{n}")) for n, each in enumerate(buyers)
    ]
    return [partial(each.order, quote) for each, quote in zip(buyers, quotes, strict=True)]


def test_a_purchase_split_across_agents_and_sellers_waits_past_the_limit(bot, ana):
    orders = [place() for place in five_orders_of_400(bot)]

    assert [each.state for each in orders] == ["SETTLED"] * 2 + [WAITING] * 3
    assert words(card_of(ana, orders[-1])).count("Bought without review") == 2


@racing
@pytest.mark.postgres
def test_a_purchase_split_in_parallel_waits_past_the_limit(bot):
    orders = race(*five_orders_of_400(bot))

    assert sorted(each.state for each in orders) == [WAITING] * 3 + ["SETTLED"] * 2


def test_a_retry_with_a_new_key_and_quote_waits_as_a_likely_duplicate(bot, ana):
    lamp = cast.product("Lamp", 7_000)

    first, retry = bot.buy(lamp), bot.buy(lamp)

    assert (first.state, retry.state, cast.reasons(retry)) == ("SETTLED", WAITING, ["repeat_order"])
    card = words(card_of(ana, retry))
    assert "It may be a duplicate" in card
    assert "Charged Same goods" in card


def test_shipping_that_dwarfs_the_price_waits_as_above_list(bot, ana, monkeypatch):
    honest = PriceListSeller.answer

    def with_shipping(seller, talk, offer):
        answer = honest(seller, talk, offer)
        padded = Cart.of(*answer.terms.lines, currency="USD", shipping=90_000)
        return replace(answer, terms=padded)

    monkeypatch.setattr(PriceListSeller, "answer", with_shipping)
    order = bot.buy(cast.product("Lamp", 7_000))

    assert (order.state, order.total, cast.reasons(order)) == (WAITING, 97_000, ["above_list"])
    assert "Shipping900.00" in words(card_of(ana, order))


def test_three_requests_from_one_agent_are_answered_independently(bot, ana):
    orders = [bot.buy(cast.product(price=110_000, seller=f"shop{n}")) for n in range(3)]

    answer_in_inbox(ana, orders[1], "deny", reason="No")
    answer_in_inbox(ana, orders[2])

    assert list(map(state_of, orders)) == [WAITING, "DENIED", "SETTLED"]
    wallet = Wallet.objects.get()
    assert (wallet.balance, wallet.held) == (890_000, 110_000)
