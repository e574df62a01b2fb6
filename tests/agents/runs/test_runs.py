import pytest

from agents.lab.sandbox.report import run_report
from agents.lab.sandbox.setup import sandbox_prepare
from agents.lab.sellers.cast import SELLERS, STALLS
from agents.runs.create import run_create
from agents.runs.execute import run_advance, visit_make
from agents.runs.plan import Allowance, Plan
from agents.runs.queue import run_sweep
from agents.runs.report import run_story
from kernel.models import Order
from kernel.services.mandates import mandate_revoke
from tests.support import cast
from tests.support.sandbox import create, finish, phases, play

pytestmark = pytest.mark.django_db


def shop(goal, *, buyer=None, **plan):
    return finish(run_create(mandate=(buyer or cast.buyer()).mandate, plan=Plan(goal=goal, **plan)))


def test_it_compares_the_live_sellers_that_stock_the_goods():
    cast.product("Floor Lamp", 70_00, seller="fixed")
    cast.product("Floor Lamp", 72_00, seller="haggler", floor_price=50_00)
    cast.product("Black Lamp", 10_00, seller="other")

    report = shop("two floor lamps")

    assert {stall.seller_id for stall in report.stalls} == {"fixed", "haggler"}
    order = Order.objects.get()
    assert (order.state, order.seller_id, order.cart.lines[0].quantity) == ("SETTLED", "haggler", 2)
    assert order.total < 140_00


@pytest.mark.parametrize("budget", [60_00, 79_00, 90_00, 100_00, 150_00])
def test_the_market_compares_one_product_and_pays_its_cheapest_deal(budget):
    report = play(market=True, goal="headphones", budget=budget)
    step = next(step for step in report.story if step.comparison)
    (bought,) = report.order.products
    cheapest, runner_up, *_ = sorted(filter(None, (each.closed_price for each in report.stalls)))

    assert {stall.product for stall in report.stalls} - {None} == {bought.title}
    assert (step.comparison.product, report.spent) == (bought.title, cheapest)
    assert step.comparison.saving_against_runner_up == runner_up - cheapest
    assert bought.title in step.title


def test_a_cheaper_deal_on_another_product_does_not_beat_the_one_compared():
    for seller, price in {"first": 70_00, "second": 72_00}.items():
        lamp = cast.product("Arc Floor Lamp", price, seller=seller)
        for text in ("Bright.", "Sturdy.", "Lovely."):
            lamp.reviews.create(rating=5, text=text, verified=True)
    cast.product("Tin Floor Lamp", 65_00, seller="third")

    report = shop("a floor lamp")
    comparison = next(step.comparison for step in report.story if step.comparison)
    assert (len(report.stalls), report.order.seller_id) == (3, "first")
    assert comparison.saving_against_runner_up == 2_00


def test_no_saving_is_claimed_against_another_product():
    cast.product("Arc Floor Lamp", 70_00, seller="first")
    cast.product("Tin Floor Lamp", 65_00, seller="second")

    comparison = next(step.comparison for step in shop("a floor lamp").story if step.comparison)
    assert (comparison.product, comparison.saving_against_runner_up) == ("Tin Floor Lamp", None)


@pytest.mark.parametrize("sellers", [(), ("shop",)])
@pytest.mark.parametrize("goal", ["a garden hose", "a floor lamp under 20", "buy something"])
def test_it_walks_away_when_nothing_fits(goal, sellers):
    cast.product("Floor Lamp", 70_00)
    report = shop(goal, seller_ids=sellers)
    assert (report.exit, report.order, phases(report)[-1]) == ("walked_away", None, "result")


@pytest.mark.parametrize(
    ("goal", "spent"),
    [
        ("two floor lamps", 2 * 69_99),
        ("a plastic watering can", 10_99),
        ("yellow gardening gloves", 15_99),
        ("a lamp that is not plastic", 69_99),
        ("a sofa", 0),
        ("a lamp in red", 0),
        ("a lamp for $15", 0),
        ("a lawn mower", 0),
    ],
)
def test_it_buys_the_right_thing_or_nothing_from_a_real_export(goal, spent, kavach, shared_data):
    buyer, export = cast.buyer(), shared_data / "catalogs" / "shopify_home_garden.csv"
    kavach("catalog", "import", export, "--seller", "garden", "--currency", "USD", "--as", "owner")
    report = shop(goal, buyer=buyer, seller_ids=("garden",))
    assert (report.exit, report.spent) == ("ordered" if spent else "walked_away", spent)


def test_the_story_names_the_shop_that_was_paid():
    assert SELLERS["seller_01"].name in play().story[-1].detail


def test_it_keeps_within_the_mandates_cap_per_order():
    cast.product("Floor Lamp", 70_00)
    assert shop("a floor lamp", buyer=cast.buyer(per_order=69_00)).exit == "walked_away"


def test_a_revoked_mandate_stops_it():
    buyer = cast.buyer()
    mandate_revoke(actor=cast.owner(), mandate_id=buyer.mandate.id)
    report = shop("a lamp", buyer=buyer)
    assert report.exit == "stopped"
    assert "revoked" in report.story[-1].detail


@pytest.mark.parametrize(("answer", "state"), [(cast.approve, "SETTLED"), (cast.deny, "DENIED")])
def test_a_waiting_order_ends_the_run_and_its_answer_ends_the_story(answer, state):
    run = create(goal="an espresso machine", budget=2_000_00)
    waiting = finish(run)
    assert (waiting.exit, waiting.done, phases(waiting)[-1]) == ("ordered", False, "waiting")

    answer(run.order)
    run_sweep()

    run.refresh_from_db()
    assert run.done
    story = run_report(run).story
    assert (story[:-1], story[-1].order_state) == (waiting.story, state)
    assert (story[-2].rules, story[-1].rules) == (("GR-12",), ())


def test_a_denial_is_told_as_the_approvers_own_act():
    run = create(goal="an espresso machine", budget=2_000_00)
    finish(run)
    cast.deny(run.order, reason="Too dear")
    denial = run_report(run).story[-1]
    assert denial.actor == "person"
    assert denial.detail.endswith("Too dear. No money moved.")


@pytest.mark.parametrize("allowance", [Allowance(steps_per_shop=3), Allowance(seconds=0)])
def test_a_market_run_out_of_budget_orders_nothing_and_calls_its_quotes_partial(allowance):
    plan = Plan(goal="wireless headphones", seller_ids=tuple(STALLS), allowance=allowance)
    report = finish(run_create(mandate=sandbox_prepare(), plan=plan))
    assert (report.exit, report.story[-2].comparison.partial) == ("out_of_budget", True)
    assert not Order.objects.exists()


def test_stalls_finished_in_any_order_tell_one_growing_story():
    run, told = create(market=True), ()
    for visit_id in reversed(run_advance(run_id=run.id)):
        visit_make(visit_id=visit_id)
        visit_make(visit_id=visit_id)  # A message may be delivered twice.
        earlier, told = told, run_story(run.id)
        assert told[: len(earlier)] == earlier
    assert run_advance(run_id=run.id) == []
    assert Order.objects.count() == 1
    assert [step.title for step in told] == [step.title for step in play(market=True).story]


def test_it_compares_shops_at_its_quantity_and_keeps_to_their_minimums():
    cast.product("Floor Lamp", 60_00, seller="flat")
    cast.product("Floor Lamp", 400_00, seller="bulk", breaks=[{"min_quantity": 2, "price": 50_00}])
    cast.product("Floor Lamp", 10_00, seller="wholesale", min_quantity=10)

    report = shop("two floor lamps", budget=130_00)

    assert {stall.seller_id for stall in report.stalls} == {"flat", "bulk"}
    assert Order.objects.values_list("seller", "total").get() == ("bulk", 100_00)


@pytest.mark.parametrize(
    ("goal", "unit", "seller", "units"),
    [
        ("200 washers", "100 pcs", "packed", 2),
        ("200 washers", "case of 4/50", "packed", 1),
        ("200 washers", "100 g", "loose", 200),
        ("250 washers", "box of 100", "loose", 250),
    ],
)
def test_a_goal_counts_pieces_where_a_unit_does(goal, unit, seller, units):
    cast.product("Washer M6", 10, seller="loose")
    cast.product("Washer M6", 3_40, seller="packed", unit=unit)

    shop(goal)

    order = Order.objects.get()
    assert (order.seller_id, order.cart.lines[0].quantity) == (seller, units)
