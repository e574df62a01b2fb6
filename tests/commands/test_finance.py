"""Withdrawing, and listing orders and mandates."""

import shlex
from datetime import timedelta

import pytest

from kernel import clock
from kernel.models import LedgerEntry
from kernel.services.mandates import mandate_revoke
from tests.support import cast

pytestmark = pytest.mark.django_db


@pytest.fixture
def run(kavach):
    cast.owner(), cast.operator()
    return lambda line: kavach(*shlex.split(line))


def test_an_owner_withdraws_what_no_order_holds(run):
    cast.buyer().buy(cast.product(price=150_000))
    withdraw = "wallet withdraw main {} --reason Typo --key k --as {} --json".format
    assert "owner role" in run(withdraw("1.00", "operator")).err
    refused = run(withdraw("8500.01", "owner"))
    assert (refused.status, "only 8,500.00 USD" in refused.err) == (1, True)
    for _ in range(2):
        wallet = run(withdraw("8500.00", "owner")).json
        assert (wallet["balance"], wallet["available"]) == (150_000, 0)
    assert "used to withdraw 8,500.00 USD" in run(withdraw("1.00", "owner")).err
    entry = LedgerEntry.objects.get(kind="withdrawal")
    assert (entry.debit, entry.credit, entry.amount) == ("wallet:main", "outside:funding", 850_000)
    assert run("audit verify --json").json["ok"]


def test_a_withdrawal_that_is_in_no_event_fails_the_audit(run):
    wallet = cast.wallet()
    run("wallet withdraw main 1.00 --reason Typo --as owner")
    forged = LedgerEntry.objects.get(kind="withdrawal")
    forged.id = "withdrawal:forged"
    forged.save(force_insert=True)
    wallet.balance -= 200
    wallet.save()
    assert "withdrawal:forged is in no event" in run("audit verify --json").out


def test_orders_are_listed_newest_first_with_filters_and_in_pages(run):
    bot, other = cast.buyer(), cast.buyer("other", "spare")
    paid, waiting = (bot.buy(cast.product(price=price)).id for price in (1_000, 150_000))
    theirs = other.buy(cast.product(seller="rival")).id

    def listed(options):
        return [order["id"] for order in run(f"order list {options} --json").json]

    assert listed("") == [theirs, waiting, paid]
    assert run("order list --json").json[0] == run(f"order show {theirs} --json").json
    assert listed("--wallet main --state settled") == [paid]
    assert listed("--agent other") == listed("--seller rival") == listed("--limit 1") == [theirs]
    assert listed(f"--mandate {bot.mandate.id}") == listed(f"--before {theirs}") == [waiting, paid]
    page = run("order list --limit 2")
    assert ("Waiting for approval" in page.out, f"--before {waiting}" in page.err) == (True, True)
    assert "no wallet 'mian'" in run("order list --wallet mian").err
    assert run("order list --state bought").status == 2


def test_mandates_are_listed_with_filters(run, time_machine):
    expired = cast.buyer("a", lifetime=timedelta(hours=1)).mandate.id
    revoked = mandate_revoke(actor=cast.owner(), mandate_id=cast.buyer("b").mandate.id).id
    active = cast.buyer("c", "spare").mandate.id
    time_machine.move_to(clock.now() + timedelta(hours=2))

    def listed(options):
        return [mandate["id"] for mandate in run(f"mandate list {options} --json").json]

    assert listed("") == [active, revoked, expired]
    assert listed("--state active") == listed("--wallet spare") == [active]
    assert listed("--state expired") == listed("--agent a") == [expired]
    assert revoked in run("mandate list --state revoked").out
