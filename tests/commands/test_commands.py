import shlex

import pytest
from django.contrib.auth import authenticate
from django.contrib.auth.models import User

from kernel.models import Event, Mandate, Wallet
from kernel.services.agents import agent_authenticate
from kernel.services.people import user_authenticate
from tests.support import cast

pytestmark = pytest.mark.django_db


@pytest.fixture
def run(kavach):
    cast.owner(), cast.operator()
    return lambda line, **options: kavach(*shlex.split(line), **options)


def test_an_owner_sets_up_a_wallet_an_agent_and_a_mandate(run):
    run("wallet add main --currency usd --approve-above 50.00 --approval-window 2h --as owner")
    wallet = run("wallet fund main 2000.00 --as owner --json").json
    assert (wallet["currency"], wallet["balance"], wallet["held"]) == ("USD", 200_000, 0)
    review = run("policy show main --json").json["review"]
    assert (review["unreviewed_per_day"], review["tiers"][0]["window"]) == (5_000, "2h")

    key = run("agent add bot --as owner --json").json["api_key"]
    assert agent_authenticate(key).id == "bot"
    assert not Event.objects.filter(body__contains=key).exists()
    grant = "mandate grant --agent bot --wallet main --budget 500.00 --require colour=black"
    mandate = run(f"{grant} --as owner --json").json
    assert (mandate["remaining"], mandate["require"]) == (50_000, {"colour": "black"})
    assert run(f"mandate revoke {mandate['id']} --as owner --json").json["revoked"]
    assert '"actor":"owner","via":"cli"' in Event.objects.get(action="mandate.revoked").body


def test_a_person_gets_their_roles_password_and_token(run, rf):
    run(
        "user add lead --role approver --group finance --password-stdin", stdin=f"{cast.PASSWORD}\n"
    )
    user = authenticate(rf.get("/"), username="lead", password=cast.PASSWORD)
    assert sorted(user.groups.values_list("name", flat=True)) == ["approver", "finance"]
    assert user_authenticate(run("user token lead --json").json["token"]) == user


def test_a_shown_policy_can_be_edited_and_set(run, tmp_path):
    cast.wallet()
    file = tmp_path / "policy.toml"
    file.write_text(run("policy show main").out.replace("approvers = 1", "approvers = 2"))
    for _ in range(2):
        assert run(f"policy set main {file} --as owner --json").json["revision"] == 2
    assert Wallet.objects.get().current_policy().review.tiers[0].approvers == 2


@pytest.mark.parametrize(
    ("group", "approvers", "warns"),
    [("finance", 1, False), ("finance", 2, True), ("Finance", 1, True)],
)
def test_a_tier_that_too_few_can_answer_is_warned_of(run, tmp_path, group, approvers, warns):
    cast.wallet(), cast.approver("priya", "finance"), cast.person("no-role", "finance", "auditor")
    file = tmp_path / "policy.toml"
    file.write_text(f'[[review.tiers]]\nabove = "5.00"\ngroup = "{group}"\napprovers = {approvers}')
    finished = run(f"policy set main {file} --as owner --json")
    assert (finished.json["revision"], repr(group) in finished.err) == (2, warns)


def test_a_freeze_refuses_what_waits_and_what_comes_until_it_is_lifted(run):
    bot = cast.buyer()
    waiting = bot.buy(cast.product(price=150_000))
    run("freeze --seller shop --reason Fraud --as operator")
    assert run(f"order show {waiting.id} --json").json["violations"][0]["code"] == "frozen"
    assert bot.buy(cast.product()).state == "REFUSED"
    run("unfreeze --seller shop --reason Cleared --as operator")
    assert bot.buy(cast.product()).state == "SETTLED"


def test_funding_happens_once_per_key(run):
    cast.wallet(funds=100)
    for _ in range(2):
        assert run("wallet fund main 5.00 --key march --as owner --json").json["balance"] == 600
    assert "used to fund 5.00 USD" in run("wallet fund main 6.00 --key march --as owner").err


def test_a_refund_happens_once_per_key_and_restores_no_budget(run):
    order = cast.buyer().buy(cast.product(price=10_000))
    refund = f"order refund {order.id} --reason Dented --as operator"
    for _ in range(2):
        assert run(f"{refund} --amount 30.00 --key k --json").json["refunded"] == 3_000
    assert "Only 70.00 USD" in run(f"{refund} --amount 70.01").err
    assert "refunded in full" in run(refund).out
    assert (Wallet.objects.get().balance, Mandate.objects.get().spent) == (1_000_000, 10_000)


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("wallet fund main 15000 --as owner", 1, "ambiguous"),
        ("wallet fund main 1.00 --as operator", 1, "owner role"),
        ("wallet fund main 1.00 --as root", 1, "owner role"),
        ("wallet fund main 1.00 --as nobody", 1, "no active user"),
        ("wallet fund main 90071992547409.91 --as owner", 1, "at most"),
        ("wallet fund main 1.00", 2, "--as"),
        ("wallet show other", 1, "no wallet 'other'"),
        ("wallet add main --currency USD --as owner", 1, "already exists"),
        ("wallet add a/b --currency USD --as owner", 1, "not an id"),
        ("wallet add x --currency XYZ --as owner", 1, "ISO 4217"),
        ("wallet add x --currency USD --rail cheque --as owner", 1, "rail"),
        ("wallet add x --currency USD --approval-window 0s --as owner", 1, "at least 1s"),
        ("agent add x --public-key abc --as owner", 1, "Ed25519"),
        (
            "mandate grant --agent bot --wallet main --budget 1.00 --seller x --as owner",
            1,
            "seller",
        ),
        ("mandate grant --agent bot --wallet main --budget 1.00 --require x --as owner", 1, "KEY="),
        ("policy set main missing.toml --as owner", 1, "missing.toml"),
        ("user add owner --role owner", 1, "already exists"),
        ("user add 'two words' --role owner", 1, "username"),
        ("user add x --role king", 2, "king"),
        ("freeze --reason x --as operator", 2, "exactly one"),
        ("freeze --all --reason x --as owner", 1, "operator role"),
        ("order show ord_1", 1, "no order"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(run, line, status, cause):
    cast.buyer()
    User.objects.create_superuser("root")
    events = Event.objects.count()
    finished = run(f"{line} --json")
    assert (finished.status, finished.out) == (status, "")
    assert cause in finished.err
    assert Event.objects.count() == events


def test_a_password_from_a_windows_file_is_the_password_that_was_typed(run):
    run("user add ana --role owner --password-stdin", stdin=f"\ufeff{cast.PASSWORD}\r\n")
    assert User.objects.get(username="ana").check_password(cast.PASSWORD)


@pytest.mark.parametrize(
    ("typed", "cause"), [(b"caf\xe9 au lait 42", "Unicode"), (b"abc", "short")]
)
def test_an_unusable_password_is_refused_with_its_cause(run, typed, cause):
    refused = run("user add ana --role owner --password-stdin", stdin=typed)
    assert (refused.status, cause in refused.err) == (1, True)
    assert not User.objects.filter(username="ana").exists()


def test_a_backtest_lists_the_orders_that_would_change_and_sets_nothing(run, tmp_path):
    bot, file = cast.buyer(), tmp_path / "policy.toml"
    bot.buy(cast.product(price=5_000))
    order = bot.buy(cast.product(price=20_000))
    file.write_text('[[review.tiers]]\nabove = "100.00"')
    result = run(f"policy backtest main {file} --json")
    (row,) = result.json["changed"]
    wanted = {"order": order.id, "was": "allowed", "now": "escalated", "total": 20_000}
    assert (result.status, wanted.items() <= row.items()) == (0, True)
    shown = run(f"policy backtest main {file}").out
    assert all(text in shown for text in (order.id, "above 100.00 USD", "1 of 2"))
    assert Wallet.objects.get().policy_revision == 1
