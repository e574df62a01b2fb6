import pytest

from kernel.errors import NotFoundError
from kernel.models import Event, Wallet
from kernel.policy_file import policy_from_toml
from kernel.services.backtest import policy_backtest
from tests.support import cast, tampering

pytestmark = pytest.mark.django_db


def backtest(toml, wallet_id="main"):
    return policy_backtest(wallet_id=wallet_id, policy=policy_from_toml(toml, "USD"))


def threshold(amount):
    return f'[review]\nunreviewed_per_day = "9000.00"\n[[review.tiers]]\nabove = "{amount}"'


def rows(result):
    return [(row.order, row.was, row.now, row.total) for row in result.changed]


def test_it_shows_which_orders_another_policy_would_have_treated_differently():
    bot = cast.buyer()
    small = bot.buy(cast.product(price=20_000))
    large = cast.approve(bot.buy(cast.product(price=150_000)))
    cast.buyer("other", "elsewhere").buy(cast.product(price=20_000))
    events = Event.objects.count()

    same = policy_backtest(wallet_id="main", policy=Wallet.objects.get(pk="main").current_policy())
    assert (same.examined, same.changed) == (2, ())
    assert rows(backtest(threshold("100.00"))) == [(small.id, "allowed", "escalated", 20_000)]
    assert rows(backtest(threshold("2000.00"))) == [(large.id, "escalated", "allowed", 150_000)]
    strict = backtest("[limits]\nerrands_per_hour = 1")
    assert rows(strict) == [(large.id, "escalated", "refused", 150_000)]
    assert strict.totals == {"allowed": 0, "escalated": 0, "refused": 150_000}
    assert strict.counts == {"allowed": 0, "escalated": 0, "refused": 1}
    assert Event.objects.count() == events


def test_an_order_whose_facts_cannot_be_read_is_counted_and_not_guessed(full_order):
    tampering.take_control()
    Event.objects.filter(action="order.decided").update(body="{}")
    result = backtest(threshold("2000.00"))
    assert (result.examined, result.unreadable, result.changed) == (0, 1, ())


def test_an_unknown_wallet_is_named():
    with pytest.raises(NotFoundError, match="nowhere"):
        backtest("version = 1", "nowhere")
