from datetime import timedelta

import pytest

from kernel import clock
from kernel.errors import ConflictError, ForbiddenError
from kernel.models import ChangeRequest, Mandate
from kernel.services.changes import change_decline
from kernel.services.freezes import freeze_set
from kernel.services.mandates import mandate_revoke
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.control import confirm, second_owner, switch_on

pytestmark = pytest.mark.django_db


@pytest.fixture
def bot():
    return cast.buyer(budget=5_000, every="week")


@pytest.fixture
def ask(client, bot):
    def post(budget=5_000, reason="The lamp costs more", buyer=bot):
        body, path = {"budget": budget, "reason": reason}, f"/v1/mandates/{bot.mandate.id}/requests"
        return client.post(path, body, content_type="application/json", headers=buyer.headers)

    return post


def change_of(reply):
    return ChangeRequest.objects.get(pk=reply.json()["id"])


def remaining():
    return Mandate.objects.get(agent="bot").current.remaining


def test_an_owner_grants_what_an_agent_asks_for(client, bot, ask):
    lamp, reply = cast.product(price=10_000), ask()
    assert (reply.status_code, reply.json()["state"]) == (202, "pending")
    assert ask().json() == reply.json()
    assert bot.buy(lamp).state == "REFUSED"

    confirm(change_of(reply), cast.owner())

    path = f"/v1/requests/{reply.json()['id']}"
    assert client.get(path, headers=bot.headers).json()["state"] == "confirmed"
    assert client.get(path, headers=cast.buyer("other").headers).status_code == 404
    assert bot.buy(lamp).state == "SETTLED"
    assert_books_agree()


def test_with_the_control_on_it_takes_two_owners(ask):
    switch_on()
    change = change_of(ask())
    assert confirm(change, cast.owner()).state == "pending"
    with pytest.raises(ForbiddenError, match="another owner"):
        confirm(change, cast.owner())
    assert remaining() == 5_000

    assert confirm(change, second_owner()).state == "confirmed"
    assert remaining() == 10_000
    assert_books_agree()


def test_the_agent_hears_why_it_was_declined(client, bot, ask):
    change = change_decline(actor=cast.owner(), change_id=change_of(ask()).id, reason="Next week")
    seen = client.get(f"/v1/requests/{change.id}", headers=bot.headers).json()
    assert (seen["state"], seen["answer"], remaining()) == ("declined", "Next week", 5_000)


def test_a_request_does_not_carry_over_to_the_next_period(bot, ask):
    end = bot.mandate.period.end
    with clock.read_from(lambda: end - timedelta(seconds=1)):
        change = change_of(ask())
    with clock.read_from(lambda: end):
        with pytest.raises(ConflictError, match="no longer as it was"):
            confirm(change, cast.owner())
        assert remaining() == 5_000


def test_requests_are_bounded_and_checked(bot, ask):
    cast.set_policy("main", "[limits]\nwaiting_orders = 2")
    assert [ask(budget).status_code for budget in (1, 2, 3)] == [202, 202, 409]
    bad = [ask(0), ask("5"), ask(reason=" "), ask(reason="x" * 2_001)]
    assert {each.status_code for each in bad} == {422}
    assert ask(buyer=cast.buyer("other")).status_code == 404
    mandate_revoke(actor=cast.owner(), mandate_id=bot.mandate.id)
    assert ask().json()["code"] == "mandate_ended"
    freeze_set(actor=cast.operator(), scope="agent", target_id="bot", frozen=True, reason="Odd")
    assert ask().json()["code"] == "frozen"
    assert ChangeRequest.objects.count() == 2
