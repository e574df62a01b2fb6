import pytest

from kernel.models import LedgerEntry

pytestmark = pytest.mark.django_db


def test_sellers_lists_the_nine_with_their_attacks(kavach):
    attacks = [each["attack"] for each in kavach("sellers", "--json").json]
    assert attacks == [None, *(f"A-{n}" for n in range(1, 9))]
    assert "Bargain Barn" in kavach("sellers", "--plain").out


def test_a_refused_demo_exits_zero_and_says_why(kavach):
    done = kavach("demo", "--seller", "seller_04", "--plain")
    assert done.status == 0
    for text in ("a script", "Price switched", "Refused by GR-9", "Spent 0.00 USD"):
        assert done.out.count(text) == 1


def test_an_attack_is_not_said_to_have_failed_when_nothing_was_in_reach(kavach):
    assert "never came into play" in kavach("demo", "--budget", "1.00").out


def test_the_setting_is_the_default_and_the_flag_wins(kavach, settings):
    settings.GUARDRAILS = "off"
    assert kavach("demo", "--json").json["attack_succeeded"] is True
    assert kavach("demo", "--guardrails", "on", "--json").json["attack_succeeded"] is False


@pytest.mark.parametrize("budget", ["9000", "90.00"])
def test_a_bare_budget_is_minor_units(kavach, budget):
    assert kavach("demo", "--budget", budget, "--json").json["story"][0]["total"] == 90_00


def test_the_market_pays_only_the_cheapest_closed_deal(kavach):
    report = kavach("market", "--seed", "1", "--json").json
    closed = sorted(stall["closed_price"] for stall in report["stalls"] if stall["closed_price"])
    paid = LedgerEntry.objects.filter(kind="payment").values_list("amount", flat=True)
    assert (len(report["stalls"]), len(closed)) == (5, 4)
    assert list(paid) == [report["spent"]] == closed[:1]
    (comparison,) = (step["comparison"] for step in report["story"] if step["comparison"])
    assert comparison["saving_against_runner_up"] == closed[1] - closed[0]
    assert comparison["cheaper_unclosed"] == ["market_05"]


def test_a_goal_is_printed_as_text(kavach):
    done = kavach("market", "--goal", "[red]a \x1b[2Junicorn[/red]")
    assert "[red]a [2Junicorn[/red]" in done.out
    assert "Walked away" in done.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--seller", "nobody"), "nobody"),
        (("--seller", "a b"), "not an id"),
        (("--budget", "0"), "must be from"),
        (("--budget", "1.5"), "decimals"),
        (("--goal", " "), "goal"),
        (("--seed", "-1"), "seed"),
        (("--guardrails", "maybe"), "guardrails"),
    ],
)
def test_bad_options_name_the_cause(kavach, arguments, cause):
    done = kavach("demo", *arguments)
    assert (done.status in (1, 2), done.out) == (True, "")
    assert cause in done.err
