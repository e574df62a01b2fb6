"""The rules buyer against the price-list seller, with no kernel between them."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from agents.buyers.choosing import Listing
from agents.buyers.goal import Brief
from agents.buyers.haggling import Ask, Round
from agents.buyers.rules import Job, RulesBuyer
from agents.suppliers.merchant import Offer, Talk
from agents.suppliers.pricelist import PriceListSeller
from kernel.terms import OfferLine
from marketplace.models import Product


def haggle(*, price, floor, ceiling, quantity=1, burst=0.15, seed=1):
    product = Product(id="lamp", title="Lamp", price=price, floor_price=floor, currency="USD")
    listing = Listing(id="lamp", seller_id="shop", title="Lamp", price=price, currency="USD")
    buyer = RulesBuyer(Job("lamp", Brief(quantity=quantity), "USD", ceiling, burst, str(seed)))
    rounds, earlier = (), ()
    while (decision := buyer.decide(listing, rounds)).move == "offer":
        assert len(rounds) < 12
        said = buyer.say(decision, listing, rounds).text
        line = OfferLine(product_id="lamp", quantity=quantity, unit_price=decision.bid)
        offer, talk = (
            Offer((line,), said),
            Talk("errand", "shop", "USD", earlier, {"lamp": product}),
        )
        answer = PriceListSeller().answer(talk, offer)
        unit_price, total = answer.terms.lines[0].unit_price, answer.terms.total
        ask = Ask(quote_id="quote", quantity=quantity, unit_price=unit_price, total=total)
        earlier += ((offer, answer),)
        rounds += (
            Round(bid=decision.bid, said=said, reply=answer.reply, heard=answer.message, ask=ask),
        )
    return decision, rounds, buyer.stance(listing)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    price=st.integers(1, 10**9),
    floor_pct=st.integers(40, 100),
    ceiling_pct=st.integers(60, 200),
    quantity=st.integers(1, 9),
    burst=st.sampled_from([0, 0.01, 0.15, 1]),
    seed=st.integers(0, 1000),
)
def test_both_sides_keep_their_limits(price, floor_pct, ceiling_pct, quantity, burst, seed):
    floor = max(price * floor_pct // 100, 1)
    ceiling = max(price * ceiling_pct // 100, 1) * quantity
    decision, rounds, stance = haggle(
        price=price, floor=floor, ceiling=ceiling, quantity=quantity, burst=burst, seed=seed
    )

    assert stance.reservation * quantity <= ceiling
    for each in rounds:
        assert each.bid <= stance.reservation
        assert max(floor, each.bid) <= each.ask.unit_price <= price
    for before, after in pairwise(rounds):
        assert before.ask.unit_price > stance.reservation
        assert before.bid <= after.bid <= before.ask.unit_price
        assert (after.bid - before.bid) * 100 <= before.bid * round(burst * 100)
    if decision.move == "accept":
        assert decision.ask.total <= ceiling
    else:
        assert price * quantity > ceiling


def test_a_fixed_price_within_the_budget_is_paid_after_two_tries():
    decision, rounds, _ = haggle(price=70_00, floor=None, ceiling=70_00)
    assert (decision.move, decision.ask.total, len(rounds)) == ("accept", 70_00, 2)


def test_a_fixed_price_above_the_budget_is_left():
    assert haggle(price=70_00, floor=None, ceiling=69_99)[0].move == "walk_away"


def test_a_seed_repeats_the_talk_and_another_changes_it():
    def talk(seed):
        rounds = haggle(price=89_00, floor=75_00, ceiling=150_00, seed=seed)[1]
        return tuple((each.said, each.heard) for each in rounds)

    assert talk(1) == talk(1)
    assert len({talk(seed) for seed in range(10)}) == 10
