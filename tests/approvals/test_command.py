from unittest import mock

import pytest

from kernel.models import Answer
from kernel.services.mandates import mandate_revoke
from tests.approvals.doors import state_of
from tests.support import cast


@pytest.fixture
def at_a_terminal(monkeypatch):
    monkeypatch.setattr("kavach_site.management.commands.approvals._at_a_terminal", lambda: True)


def test_list_gives_the_digest_that_approve_takes(order, kavach):
    (item,) = kavach("approvals", "list", "--json").json
    digest = item["approval"]["digest"]
    assert digest in kavach("approvals", "list").out

    done = kavach("approvals", "approve", order.id, "--digest", digest, "--as", "ana", "--json")

    assert (done.status, done.json["state"], Answer.objects.get().via) == (0, "SETTLED", "cli")
    assert kavach("approvals", "list").out == "Nothing is waiting.\n"


def test_deny_takes_a_reason(order, kavach):
    deny = ("approvals", "deny", order.id, "--as", "ana")

    assert kavach(*deny).status == 2
    assert kavach(*deny, "--reason", " ").status == 1
    assert "ana denied it: Too dear" in kavach(*deny, "--reason", "Too dear").out


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--as", "ana"], 2, "--digest"),
        (["--as", "ana", "--digest", "-other"], 1, "digest"),
        (["--as", "owner", "--digest", "any"], 1, "approver role"),
    ],
)
def test_a_refused_approval_says_why(order, kavach, options, status, cause):
    done = kavach("approvals", "approve", order.id, *options, stdin="y\n")

    assert (done.status, state_of(order)) == (status, "AWAITING_APPROVAL")
    assert cause in done.err


@pytest.mark.parametrize(
    ("typed", "state"), [("y\n", "SETTLED"), ("\n", "AWAITING_APPROVAL"), ("", "AWAITING_APPROVAL")]
)
def test_a_terminal_shows_the_terms_and_asks(bot, kavach, at_a_terminal, typed, state):
    order = bot.buy(cast.product("Bowl [bold]\x1b[2J", 75_000), 2)

    done = kavach("approvals", "approve", order.id, "--as", "ana", stdin=typed)

    assert '2 x "Bowl [bold]" at 750.00 USD' in done.err
    assert "\x1b" not in done.err + done.out
    assert state_of(order) == state


def test_an_approval_that_pays_nothing_fails(bot, order, kavach):
    with mock.patch("kernel.services.mandates.orders_reconsider"):
        mandate_revoke(actor=cast.owner(), mandate_id=bot.mandate.id)

    done = kavach("approvals", "approve", order.id, "--digest", order.digest, "--as", "ana")

    assert (done.status, state_of(order)) == (1, "REFUSED")
    assert "nothing was paid" in done.err
