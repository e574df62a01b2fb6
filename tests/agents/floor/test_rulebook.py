from agents.lab.floor.rulebook import rulebook
from agents.lab.sandbox.setup import sandbox_policy
from kernel.rules.policy import Limits, Policy, ReviewPolicy, Tier


def limits_of(policy):
    return {rule.id: rule.limits for rule in rulebook(policy, currency="USD", available=123_456)}


def test_the_default_policy_is_spelt_out():
    limits = limits_of(Policy.default("USD"))

    assert list(limits) == [f"GR-{number}" for number in range(1, 13)]
    assert limits["GR-10"] == ("1,234.56 USD available",)
    assert limits["GR-12"] == (
        "above 1,000.00 USD",
        "past 1,000.00 USD unreviewed in a day",
        "over 25% above list",
        "a repeat within 24 hours",
        "within 7 days of a denial",
    )


def test_it_follows_the_policy_and_leaves_out_checks_that_are_off():
    review = ReviewPolicy(
        unreviewed_per_day=500,
        repeat_window=0,
        denial_window=0,
        new_sellers=True,
        tiers=(Tier(above=9_000), Tier(above=100)),
    )
    limits = limits_of(Policy(review=review, limits=Limits(messages_per_seller=4)))

    assert limits["GR-11"][0] == "4 messages per seller"
    assert limits["GR-12"] == (
        "above 1.00 USD",
        "above 90.00 USD",
        "past 5.00 USD unreviewed in a day",
        "over 25% above list",
        "the first order with a seller",
    )


def test_limits_that_the_sandbox_leaves_open_are_not_listed():
    limits = limits_of(sandbox_policy("USD"))

    assert limits["GR-11"] == ("12 messages per seller", "200 operations per errand")
    assert limits["GR-12"] == ("above 1,000.00 USD",)
