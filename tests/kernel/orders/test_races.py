"""Real connections in parallel. SQLite has one writer, so only PostgreSQL can expose a bad lock."""

from collections import Counter
from contextlib import suppress
from functools import partial
from threading import Barrier, BrokenBarrierError, Event

import pytest

from kernel.errors import InvalidError
from kernel.models import LedgerEntry, Order, Wallet
from kernel.orders import judge
from kernel.services.freezes import freeze_set
from kernel.store import locks
from marketplace.models import Product
from tests.support import cast
from tests.support.races import race

pytestmark = pytest.mark.django_db(transaction=True)


def states(orders):
    return Counter(order.state for order in orders)


def attempts_at(buyers_and_items):
    return [partial(buyer.order, buyer.quote(item)) for buyer, item in buyers_and_items]


def hold_rivals_at_the_decision(monkeypatch, rivals, *, patience=1):
    """Each waits, facts in hand, for the others to read theirs, which a lock makes impossible."""
    everyone_has_read, decide = Barrier(rivals, timeout=patience), judge.decide

    def decide_together(facts, policy):
        with suppress(BrokenBarrierError):
            everyone_has_read.wait()
        everyone_has_read.abort()
        return decide(facts, policy)

    monkeypatch.setattr(judge, "decide", decide_together)


def five_orders_of_400():
    bots = [cast.buyer(f"bot{n}") for n in range(5)]
    return attempts_at((bot, cast.product(price=40_000, seller=bot.agent.id)) for bot in bots)


def test_twenty_parallel_orders_of_100_under_a_mandate_of_500_pay_exactly_five():
    bot = cast.buyer(budget=50_000)
    orders = race(*attempts_at((bot, cast.product(price=10_000)) for _ in range(20)))
    assert states(orders) == {"SETTLED": 5, "REFUSED": 15}
    assert Wallet.objects.get().balance == 950_000


def test_a_split_purchase_in_parallel_stays_within_the_unreviewed_limit(monkeypatch):
    attempts = five_orders_of_400()
    hold_rivals_at_the_decision(monkeypatch, 5)
    assert states(race(*attempts)) == {"SETTLED": 2, "AWAITING_APPROVAL": 3}


@pytest.mark.postgres
def test_control_without_the_wallets_lock_the_same_race_breaks_the_limit(monkeypatch):
    attempts = five_orders_of_400()
    hold_rivals_at_the_decision(monkeypatch, 5, patience=60)
    monkeypatch.setattr(locks, "lock_wallet_of_quote", lambda quote_id: None)
    assert states(race(*attempts))["SETTLED"] > 2


def test_the_last_unit_goes_to_one_of_several_wallets(monkeypatch):
    last = cast.product(stock=1)
    attempts = attempts_at((cast.buyer(f"bot{n}", f"wallet{n}"), last) for n in range(5))
    hold_rivals_at_the_decision(monkeypatch, 5)
    orders = race(*attempts)
    assert states(orders) == {"SETTLED": 1, "REFUSED": 4}
    assert {code for order in orders for _, code in cast.broken(order)} == {"out_of_stock"}
    assert Product.objects.get().stock == 0


def test_twins_in_flight_make_one_order():
    bot = cast.buyer()
    twin = partial(bot.order, bot.quote(cast.product()), key="same")
    assert len({order.id for order in race(*[twin] * 8)}) == 1
    assert LedgerEntry.objects.filter(kind="payment").count() == 1


def test_one_quote_under_many_keys_is_paid_once():
    bot = cast.buyer()
    again = partial(bot.order, bot.quote(cast.product()))
    assert states(race(*[again] * 8)) == {"SETTLED": 1, "REFUSED": 7}


def test_one_key_on_two_wallets_at_once_makes_one_order(monkeypatch):
    bot = cast.buyer()
    quotes = [bot.quote(cast.product())]
    cast.wallet("second")
    bot.mandate = cast.mandate_grant(
        actor=cast.owner(), agent_id="bot", wallet_id="second", budget=50_000
    )
    quotes.append(bot.quote(cast.product()))
    hold_rivals_at_the_decision(monkeypatch, 2)

    def attempt(quote):
        try:
            return bot.order(quote, key="same").state
        except InvalidError as error:
            return error.code

    results = race(*(partial(attempt, quote) for quote in quotes))
    assert sorted(results) == ["SETTLED", "idempotency_key_reused"]


def test_no_order_is_paid_after_a_freeze_has_returned():
    bot, operator = cast.buyer(), cast.operator()
    attempts = attempts_at((bot, cast.product(price=100)) for _ in range(8))

    def freeze():
        freeze_set(actor=operator, scope="agent", target_id="bot", frozen=True, reason="Drill")
        return Order.objects.filter(state="SETTLED").count()

    *orders, paid_when_frozen = race(*attempts, freeze)
    assert states(orders)["SETTLED"] == paid_when_frozen


def paid_after_a_freeze_in_mid_decision(monkeypatch, *, patience):
    """The order has read its facts when the freeze starts, and waits a while for it."""
    bot, operator = cast.buyer(), cast.operator()
    quote, decide = bot.quote(cast.product()), judge.decide
    has_read, has_frozen = Event(), Event()

    def decide_slowly(facts, policy):
        has_read.set()
        has_frozen.wait(patience)
        return decide(facts, policy)

    def freeze():
        has_read.wait(60)
        freeze_set(actor=operator, scope="all", frozen=True, reason="Drill")
        paid = Order.objects.filter(state="SETTLED").count()
        has_frozen.set()
        return paid

    monkeypatch.setattr(judge, "decide", decide_slowly)
    order, paid_when_frozen = race(partial(bot.order, quote), freeze)
    assert order.state == "SETTLED"
    return 1 - paid_when_frozen


def test_a_freeze_waits_for_the_decision_in_flight(monkeypatch):
    assert paid_after_a_freeze_in_mid_decision(monkeypatch, patience=1) == 0


@pytest.mark.postgres
def test_control_without_the_wallets_locks_an_order_is_paid_after_the_freeze(monkeypatch):
    monkeypatch.setattr(locks, "lock_all_wallets", lambda: None)
    assert paid_after_a_freeze_in_mid_decision(monkeypatch, patience=60) == 1


def test_parallel_offers_to_one_seller_all_get_a_usable_quote():
    bot, items = cast.buyer(), [cast.product(price=100) for _ in range(6)]
    errand = bot.errand()
    bot.search(errand)
    replies = race(*(partial(bot.offer, errand, item) for item in items))
    assert states(bot.order(reply.quote) for reply in replies) == {"SETTLED": 6}
