from datetime import date, datetime, timedelta
from functools import partial
from itertools import pairwise

import pytest
import time_machine
from django.db import IntegrityError, connection
from django.test.utils import CaptureQueriesContext

from approvals.models import Delivery
from approvals.notify.budgets import alert_on_low_budgets
from kernel.calendar import period_at
from kernel.describe import mandate_view
from kernel.errors import ConflictError, ForbiddenError, InvalidError
from kernel.models import Mandate, Order, Period, State
from kernel.orders.refunds import order_refund
from kernel.services.audit import audit_verify, order_replay
from kernel.services.mandates import mandate_add_budget, mandate_revoke
from tests.support import cast
from tests.support.api import Api
from tests.support.races import race
from tests.support.tampering import undone

at = datetime.fromisoformat
OVER = [("GR-6", "over_mandate_budget")]


@pytest.fixture
def clock(settings):
    """Ten minutes before February, in the company's zone."""
    settings.KAVACH_TIME_ZONE = "Asia/Kolkata"
    with time_machine.travel(at("2027-01-31T18:20Z"), tick=False) as traveller:
        yield traveller


def monthly(budget=50_000, agent_id="bot", **terms):
    return cast.buyer(agent_id, budget=budget, every="month", lifetime=timedelta(365), **terms)


def buy(bot, price):
    return bot.buy(cast.product(price=price))


def sums(bot):
    view = mandate_view(Mandate.objects.get(pk=bot.mandate.pk))
    return view.spent, view.held, view.remaining


def refund(order, amount):
    order_refund(actor=cast.operator(), order_id=order.id, amount=amount, reason="Scratched")


def add(bot, amount, actor=None):
    mandate_add_budget(
        actor=actor or cast.owner(), mandate_id=bot.mandate.id, amount=amount, reason="New staff"
    )


@pytest.mark.parametrize(
    ("moment", "every", "zone", "start", "end"),
    [
        ("2028-02-29T23:59Z", "month", "UTC", "2028-02-01T00:00Z", "2028-03-01T00:00Z"),
        ("2026-12-31T18:30Z", "quarter", "Asia/Kolkata", "2026-12-31T18:30Z", "2027-03-31T18:30Z"),
        ("2027-01-01T07:59Z", "month", "US/Pacific", "2026-12-01T08:00Z", "2027-01-01T08:00Z"),
        # Weeks of 167 and 169 hours.
        ("2027-03-28T12:00Z", "week", "Europe/London", "2027-03-22T00:00Z", "2027-03-28T23:00Z"),
        ("2027-10-31T23:30Z", "week", "Europe/London", "2027-10-24T23:00Z", "2027-11-01T00:00Z"),
        # Months whose first midnight never came, and came twice.
        (
            "2023-10-01T04:00Z",
            "month",
            "America/Asuncion",
            "2023-10-01T04:00Z",
            "2023-11-01T03:00Z",
        ),
        ("2026-11-01T04:30Z", "month", "America/Havana", "2026-11-01T04:00Z", "2026-12-01T05:00Z"),
    ],
)
def test_periods_follow_the_local_calendar(moment, every, zone, start, end):
    period = period_at(at(moment), every, zone)
    assert (period.start, period.end) == (at(start), at(end))


@pytest.mark.parametrize("zone", ["Pacific/Chatham", "America/Havana", "America/Santiago"])
def test_periods_leave_no_gap_and_never_overlap(zone):
    for every in ("week", "month", "quarter"):
        periods = [period_at(at("2023-01-01T12:00Z"), every, zone)]
        while periods[-1].first.year < 2030:
            periods.append(period_at(periods[-1].end, every, zone))
        for earlier, later in pairwise(periods):
            assert earlier.end == later.start
            assert period_at(later.start - timedelta.resolution, every, zone) == earlier


def test_the_budget_renews_at_local_midnight_with_no_job(clock, settings):
    bot = monthly()
    assert buy(bot, 50_000).state == State.SETTLED
    settings.KAVACH_TIME_ZONE = "Pacific/Auckland"  # where it is February already
    clock.move_to(at("2027-01-31T18:29:59.999Z"))
    refused = buy(bot, 1)
    assert cast.broken(refused) == OVER
    assert refused.decision.violations[0].message.endswith("left of the mandate for the month.")

    clock.move_to(at("2027-01-31T18:30Z"))
    shown = Api(bot).get(f"/mandates/{bot.mandate.id}").json()
    assert shown["period"] == {"start": "2027-01-31T18:30:00Z", "end": "2027-02-28T18:30:00Z"}
    assert (shown["spent"], shown["remaining"]) == (0, 50_000)
    assert buy(bot, 40_000).state == State.SETTLED

    clock.move_to(at("2027-01-31T18:29Z"))  # a clock that is set back finds January as it was
    assert cast.broken(buy(bot, 1)) == OVER
    clock.move_to(at("2027-04-10T00:00Z"))
    assert cast.broken(buy(bot, 50_001)) == OVER  # nothing carries over


def test_an_order_and_its_refund_count_where_it_was_placed(clock):
    bot = monthly(300_000)
    approved, denied = buy(bot, 150_000), buy(bot, 140_000)
    assert sums(bot) == (0, 290_000, 10_000)
    clock.shift(timedelta(hours=1))
    february = buy(bot, 200_000)

    assert cast.approve(approved).state == State.SETTLED
    cast.deny(denied)
    refund(approved, 500)

    assert sums(bot) == (0, 200_000, 100_000)
    assert Order.objects.get(pk=approved.pk).allowance.spent == 149_500
    assert (approved.period, february.period) == (date(2027, 1, 1), date(2027, 2, 1))


def test_only_a_mandate_that_renews_gets_an_ordinary_refund_back(clock):
    renewing, one_off = monthly(30_000), cast.buyer("once", budget=30_000)
    for bot in (renewing, one_off):
        refund(buy(bot, 30_000), 20_000)
    assert (sums(renewing), sums(one_off)) == ((10_000, 0, 20_000), (30_000, 0, 0))
    assert buy(renewing, 20_000).state == State.SETTLED


def test_a_checkout_reads_once_and_the_database_has_the_last_word(clock):
    bot = monthly()
    for _ in range(2):  # the order that opens the period, and the next
        quote = bot.quote(cast.product())
        with CaptureQueriesContext(connection) as queries:
            bot.order(quote)
        reads = [each["sql"] for each in queries if each["sql"].lstrip().startswith("SELECT")]
        assert len([sql for sql in reads if "FOR NO KEY UPDATE" not in sql]) == 1
    with pytest.raises(IntegrityError, match="period_not_overspent"), undone():
        Period.objects.update(spent=50_001)


@pytest.mark.django_db(transaction=True)
def test_orders_that_race_to_open_a_period_share_one_budget():
    bot = monthly(30_000)
    orders = race(*(partial(bot.order, bot.quote(cast.product())) for _ in range(6)))
    assert [order.state for order in orders].count(State.SETTLED) == 3


@pytest.mark.parametrize(("every", "next_month"), [("month", 50_000), (None, 0)])
def test_an_addition_is_for_the_current_period_alone(clock, every, next_month):
    bot = cast.buyer(budget=50_000, every=every)
    add(bot, 10_000)
    add(bot, 5_000)
    assert cast.broken(buy(bot, 65_001)) == OVER
    assert buy(bot, 65_000).state == State.SETTLED
    clock.shift(timedelta(hours=1))
    assert sums(bot)[2] == next_month
    assert audit_verify().problems == ()


def test_an_addition_takes_an_owner_an_amount_and_a_mandate_in_force(clock):
    bot = monthly()
    with pytest.raises(ForbiddenError):
        add(bot, 100, cast.operator())
    for amount in (0, -1, 2**53 - 2):
        with pytest.raises(InvalidError):
            add(bot, amount)
    mandate_revoke(actor=cast.owner(), mandate_id=bot.mandate.id)
    with pytest.raises(ConflictError):
        add(bot, 100)
    assert not Period.objects.exists()


def test_edited_rows_buy_nothing_and_are_found(clock):
    bot, other = monthly(cost_centre="Sales"), monthly(agent_id="other")
    add(bot, 100)
    january = Period.objects.values("added", "addition_token").get()
    clock.shift(timedelta(hours=1))
    add(other, 100)
    others = Period.objects.values("added", "addition_token").get(mandate=other.mandate)
    order = buy(bot, 10_000)
    period = Period.objects.filter(mandate=bot.mandate, first_day=order.period)

    for forged in ({"added": 100}, january, others):
        with undone():
            period.update(**forged)
            assert cast.broken(buy(bot, 1)) == [("GR-4", "addition_token_invalid")]
            assert "its events add up to 0" in audit_verify().problems[0]
    for rows, edit, problem in [
        (period, {"spent": 0}, "orders add up to 10000"),
        (period, {"budget": 90_000}, "another budget"),
        (period, {"first_day": date(2026, 1, 1)}, "which is missing"),
        (Mandate.objects, {"cost_centre": "Legal"}, "cost_centre"),
    ]:
        with undone():
            rows.update(**edit)
            assert problem in " ".join(audit_verify().problems)
    with undone():
        Order.objects.update(period=date(2027, 1, 1))
        assert not order_replay(order.id).ok


def test_owners_hear_once_at_80_percent(clock, settings):
    settings.EMAIL_HOST = "127.0.0.1"

    def alerts():
        alert_on_low_budgets()
        return list(Delivery.objects.order_by("subject").values_list("to", "subject"))

    bot = monthly(name="Stationery")
    buy(cast.buyer("once", budget=100), 100)
    buy(bot, 39_999)
    assert alerts() == []
    buy(bot, 1)
    assert alerts() == [("owner@example.com", "80% of this month's budget is used: Stationery")]
    buy(bot, 5_000)
    add(bot, 10_000)
    assert len(alerts()) == 1
    buy(bot, 3_000)
    assert len(alerts()) == 2


def test_the_command_grants_one_for_a_year(clock, kavach):
    cast.buyer()
    grant = ["grant", "--agent", "bot", "--wallet", "main", "--budget", "5.00", "--as", "owner"]
    coding = ["--name", "Tea", "--cost-centre", "Kitchen", "--account", "6100"]
    view = kavach("mandate", *grant, *coding, "--every", "week", "--json").json
    assert (view["name"], view["cost_centre"], view["account"]) == ("Tea", "Kitchen", "6100")
    assert view["period"] == {"start": "2027-01-24T18:30:00Z", "end": "2027-01-31T18:30:00Z"}
    assert view["expires_at"] == "2028-01-31T18:20:00Z"
    assert "5.00 USD a week" in kavach("mandate", "list").out
    assert kavach("mandate", *grant, "--json").json["period"] is None
    assert "week, month or quarter" in kavach("mandate", *grant, "--every", "day").err
