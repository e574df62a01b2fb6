import pytest
from django.test import Client

from kernel.models import Answer
from tests.approvals.doors import answer_by_api, debits, with_token
from tests.support import cast


@pytest.fixture
def api(bot):
    return with_token(cast.approver("ana"))


def test_a_bot_lists_what_it_needs_to_show_and_answers(order, api):
    (item,) = api.get("/v1/approvals").json()["items"]
    assert (item["id"], item["purpose"], item["products"][0]["title"], item["url"]) == (
        order.id,
        "Restock the office",
        "Wicker Bowl",
        f"http://127.0.0.1:8080/inbox/{order.id}/",
    )

    reply = answer_by_api(api, order, digest=item["approval"]["digest"])

    assert (reply.status_code, reply.json()["state"], debits(order)) == (200, "SETTLED", 1)
    assert Answer.objects.get().via == "api"
    assert api.get("/v1/approvals").json() == {"items": [], "next": None}
    assert api.get(f"/v1/approvals/{order.id}").json()["state"] == "SETTLED"


def test_paging_goes_on_from_an_order_that_has_been_answered_since(bot, api, monkeypatch):
    monkeypatch.setattr("kavach_site.api.approvals.PAGE_SIZE", 2)
    orders = [bot.buy(cast.product(price=110_000)) for _ in range(3)]

    first = api.get("/v1/approvals").json()
    cast.approve(orders[1])
    second = api.get("/v1/approvals", {"cursor": first["next"]}).json()

    assert [each["id"] for each in first["items"] + second["items"]] == [o.id for o in orders]
    assert second["next"] is None
    assert api.get("/v1/approvals", {"cursor": "\0"}).json()["code"] == "invalid_cursor"


def test_only_an_approvers_token_is_taken(bot, order, ana):
    others = [(Client(headers=bot.headers), 401), (ana, 401), (with_token(cast.owner()), 403)]

    for client, status in others:
        assert client.get("/v1/approvals").status_code == status
        assert answer_by_api(client, order).status_code == status
    assert not Answer.objects.exists()


@pytest.mark.parametrize(
    "fields", [{"approved": "yes"}, {"digest": None}, {"total": 1}, {"reason": "a\0b"}]
)
def test_a_bad_answer_names_its_field(order, api, fields):
    reply = answer_by_api(api, order, **fields)

    assert (reply.status_code, reply.json()["param"]) == (422, *fields)
    assert not Answer.objects.exists()


def test_an_unknown_order_is_404(order, api):
    order.id = "ord_%00"

    assert answer_by_api(api, order).status_code == 404
    assert api.get(f"/v1/approvals/{order.id}").status_code == 404
