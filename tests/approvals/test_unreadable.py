"""One order's row is damaged. Everything about the others must go on."""

import json

import pytest

from approvals.live.poller import Poller
from approvals.models import Delivery
from approvals.notify.manage import webhook_set
from approvals.notify.notices import notices_drain
from approvals.viewers import Viewer
from kavach_site.api import approvals
from kernel.models import Notice, Order
from tests.approvals.doors import JSON, page_of, with_token
from tests.support import cast


@pytest.fixture(params=["decision_json", "cart_json", "shown_json"])
def orders(request, bot):
    """The damaged order, and a later one for the same goods."""
    bowl = cast.product("Wicker Bowl", 150_000)
    damaged, sound = bot.buy(bowl), bot.buy(bowl)
    damaged.refresh_from_db()  # the later order gave it a reason
    row, column = Order.objects.filter(pk=damaged.pk), request.param
    row.update(**{column: "{}"})
    yield damaged, sound
    row.update(**{column: getattr(damaged, column)})


def test_the_others_are_still_listed(orders, ana, kavach, monkeypatch):
    damaged, sound = orders
    assert [card["id"] for card in page_of(ana.get("/inbox/")).select("#cards .card")] == [sound.id]
    snapshot = Poller().snapshot(Viewer.of(cast.approver("ana").user))
    assert [card["id"] for card in snapshot["cards"]] == [sound.id]
    assert [each["id"] for each in kavach("approvals", "list", "--json").json] == [sound.id]

    monkeypatch.setattr(approvals, "PAGE_SIZE", 1)
    bot = with_token(cast.approver("ana"))
    first = bot.get("/v1/approvals").json()
    second = bot.get("/v1/approvals", {"cursor": first["next"]}).json()
    assert [each["id"] for each in first["items"] + second["items"]] == [sound.id]

    assert bot.get(f"/v1/approvals/{damaged.id}").json()["code"] == "unreadable_order"
    assert "cannot be read" in ana.get(f"/inbox/{damaged.id}/", headers=JSON).json()["problem"]


def test_news_of_the_others_is_queued_and_staff_hear_of_this_one(orders):
    damaged, sound = orders
    webhook_set(actor=cast.owner(), name="Payments", url="http://127.0.0.1:9/never-called")
    notices_drain()

    told = {each.event: json.loads(each.body)["data"] for each in Delivery.objects.all()}
    assert damaged.id in told["staff.alert"]["subject"]
    assert told["approval.requested"]["id"] == sound.id
    assert not Notice.objects.exists()
