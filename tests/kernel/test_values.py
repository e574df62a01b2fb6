"""Amounts, durations and policy files, as people type them."""

import pytest

from kernel.clock import format_duration, parse_duration
from kernel.errors import InvalidError
from kernel.money import format_amount, parse_amount
from kernel.policy_file import policy_from_bytes, policy_from_toml, policy_to_toml
from kernel.rules.policy import Policy


@pytest.mark.parametrize(
    ("text", "currency", "minor"),
    [
        ("150.00", "USD", 15_000),
        (" 2,000.00", "USD", 200_000),
        ("4,41,940.00", "INR", 44_194_000),
        ("15000", "JPY", 15_000),
        ("1.500", "TND", 1_500),
        ("90071992547409.91", "USD", 2**53 - 1),
    ],
)
def test_an_amount_is_read_exactly(text, currency, minor):
    assert parse_amount(text, currency) == minor
    assert parse_amount(format_amount(minor, currency).split()[0], currency) == minor


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("15000", "ambiguous"),
        ("1.500", "wrong decimals"),
        ("150,00", "not an amount"),
        ("-1.00", "not an amount"),
        ("1e3", "not an amount"),
        ("0.00", "must be from 0.01"),
        ("90071992547409.92", "must be from"),
    ],
)
def test_a_doubtful_amount_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidError, match=cause):
        parse_amount(text, "USD")


@pytest.mark.parametrize(
    ("text", "seconds"), [("0s", 0), ("90s", 90), ("30m", 1800), ("48h", 172_800), ("7d", 604_800)]
)
def test_a_duration_goes_both_ways(text, seconds):
    assert (parse_duration(text), format_duration(seconds)) == (seconds, text)


@pytest.mark.parametrize("text", ["30", "-1h", "1.5h", "1y", "99999999d"])
def test_anything_else_is_no_duration(text):
    with pytest.raises(InvalidError):
        parse_duration(text)


@pytest.mark.parametrize("currency", ["USD", "JPY", "TND"])
def test_a_printed_policy_reads_back_and_left_out_keys_take_their_defaults(currency):
    default = Policy.default(currency)
    assert policy_from_toml(policy_to_toml(default, currency), currency) == default
    assert policy_from_toml("version = 1", currency) == default


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_policy_file_reads_the_same_however_it_was_saved(encoding, newline):
    text = '# Café\n[[review.tiers]]\nabove = 250.00\nwindow = "2H"\n'.replace("\n", newline)
    [tier] = policy_from_bytes(text.encode(encoding), "USD").review.tiers
    assert (tier.above, tier.window) == (25_000, 7_200)


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("", "empty"),
        ("[review", "not valid TOML"),
        ("version = 2", "version"),
        ("[limits]\nwaiting_order = 5", "limits.waiting_order: unknown key"),
        ("[limits]\nwaiting_orders = 0", "limits.waiting_orders"),
        ("[limits]\nwaiting_orders = 2.5", "limits.waiting_orders"),
        ("[review]\nunreviewed_per_day = 1000", "review.unreviewed_per_day: '1000' is ambiguous"),
        ('[review]\nnew_sellers = "no"', "review.new_sellers"),
        ("[review]\ntiers = []", "review.tiers"),
        ("review = 3", "review"),
        ('[[review.tiers]]\nwindow = "0s"', "review.tiers.1.window"),
        ("[[review.tiers]]\n[[review.tiers]]", "same amount"),
        ("a = " + "[" * 5_000, "not valid TOML"),
        ("a" + ".a" * 900 + " = 1", "unknown key"),
        ("a" + ".a" * 30_000 + " = 1", "more than 16 dotted parts"),
        ("[a" + """ . "=" . '#'""" * 5_000 + "]", "more than 16 dotted parts"),
        ("x = {a" + ".a" * 30_000 + " = 1}", "more than 16 dotted parts"),
        ("[review]\nunreviewed_per_day = 0x" + "f" * 5_000, "too long a number"),
        ("#" * 70_000, "64 KB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_policy_names_its_fault(toml, cause):
    with pytest.raises(InvalidError, match=cause):
        policy_from_bytes(toml.encode(), "USD")
