"""Slips that are allowed are pointed out, in the console and on the command line alike."""

import pytest
from django.contrib.auth.models import User

from kavach_site.console.common.display import list_url, url_of
from kernel.models import Mandate
from tests.console.reading import errors, filled_in, words
from tests.support import cast


@pytest.fixture
def owner(browse):
    return browse("owner")


def send(client, url, **typed):
    return words(client.post(url, filled_in(client.get(url)) | typed, follow=True))


def test_a_threshold_above_the_daily_limit_and_a_group_that_is_nearly_one(owner, kavach, tmp_path):
    url, file = url_of(cast.wallet(), "policy"), tmp_path / "policy.toml"
    cast.approver("priya", "finance")
    file.write_text(
        "[review]\nunreviewed_per_day = '1000.00'\n"
        "[[review.tiers]]\nabove = '5000.00'\ngroup = 'Finance'"
    )
    for told in (
        send(owner, url, above_0="5000", group_0="Finance"),
        send(owner, url, above_0="5000", group_0="Finance", save=""),
        kavach("policy", "backtest", "main", file).err,
        kavach("policy", "set", "main", file, "--as", "owner").err,
    ):
        assert "Every order above 1,000.00 USD still goes to a person" in told
        assert "Did you mean 'finance'?" in told
    sound = send(owner, url, unreviewed_per_day="5000", group_0="finance", save="")
    assert "still goes" not in sound
    assert "Did you mean" not in sound


@pytest.mark.parametrize(
    ("limit", "value", "hint"),
    [
        ("category", "Lightning", "is in the category 'Lightning'. Did you mean 'Lighting'?"),
        ("category", "Boats", "is in the category 'Boats'."),
        ("require", "color=red", "has the attribute 'color'. Did you mean 'colour'?"),
        ("require", "Colour=redd", "has 'redd' as its Colour. Did you mean 'red'?"),
        ("category", "LIGHTING", ""),
        ("require", "Colour=Red", ""),
    ],
)
def test_a_mandate_that_no_product_meets(shop, owner, kavach, limit, value, hint):
    terms = {"agent": "bot", "wallet": "main", "budget": "500.00", limit: value}
    flags = [f"--{name}={given}" for name, given in terms.items()]
    granted = kavach("mandate", "grant", *flags, "--as", "owner", "--json")
    assert granted.json["budget"] == 50_000
    for told in (granted.err, send(owner, list_url(Mandate, "add"), **terms)):
        assert hint in told
        assert ("No product on sale" in told) == bool(hint)


def test_a_persons_group_that_is_nearly_a_tiers(owner, kavach):
    cast.wallet(policy="[[review.tiers]]\ngroup = 'finance'")
    new = {"username": "ana", "password": cast.PASSWORD, "roles": "approver", "groups": "Finance"}
    for told in (
        send(owner, list_url(User, "add"), **new),
        send(owner, url_of(User.objects.get(username="ana"), "edit")),
        kavach("user", "add", "ben", "--role", "approver", "--group", "Finance").err,
    ):
        assert "No policy asks the group 'Finance'. Did you mean 'finance'?" in told
    assert kavach("user", "add", "cy", "--role", "approver", "--group", "finance").err == ""


@pytest.mark.parametrize("password", ["password", "83920174650", "marguerite1"])
def test_a_guessable_password_is_refused_in_the_console_and_warned_of_by_commands(
    owner, kavach, password
):
    typed = {"username": "marguerite", "password": password}
    assert list(errors(owner.post(list_url(User, "add"), typed))) == ["password"]
    for command in (["add", "marguerite", "--role", "auditor"], ["password", "marguerite"]):
        done = kavach("user", *command, "--password-stdin", stdin=password)
        assert (done.status, "password is" in done.err) == (0, True)
    user = User.objects.get(username="marguerite")
    assert list(errors(owner.post(url_of(user, "password"), typed))) == ["password"]


def test_a_new_seller_that_is_nearly_an_old_one(shop, kavach, tmp_path):
    (file := tmp_path / "list.csv").write_text("Title,Price\nRug,80.00 USD\n")
    done = kavach("catalog", "import", file, "--seller", "Sofas", "--dry-run", "--as", "owner")
    assert "'Sofas' is a new seller, with a payee of its own. Did you mean 'sofas'?" in done.err
