import pytest
from django.db import OperationalError, connection

from kernel.models import Errand, Order
from kernel.services.agents import agent_rotate_key
from tests.support import cast
from tests.support.api import Api

pytestmark = pytest.mark.django_db

LINE = {"product_id": "p", "quantity": 1, "unit_price": 5}
ORDER = {"quote_id": "q", "lines": [LINE], "total": 5, "currency": "USD"}


@pytest.fixture
def api():
    return Api(cast.buyer())


def error(reply):
    body = reply.json()
    assert body.keys() == {"type", "code", "message", "param"}
    return reply.status_code, body["param"]


@pytest.mark.parametrize(
    ("change", "param"),
    [
        ({"total": 5.0}, "total"),
        ({"total": True}, "total"),
        ({"total": "5"}, "total"),
        ({"total": 0}, "total"),
        ({"total": 2**53}, "total"),
        ({"tax": -1}, "tax"),
        ({"currency": "usd"}, "currency"),
        ({"lines": []}, "lines"),
        ({"lines": [LINE] * 101}, "lines"),
        ({"lines": [{**LINE, "quantity": 0}]}, "lines.0.quantity"),
        ({"lines": [{**LINE, "payee": "me"}]}, "lines.0.payee"),
        ({"quote_id": "a\x00"}, "quote_id"),
        ({"cart_token": "a\x00"}, "cart_token"),
        ({"dry_run": "yes"}, "dry_run"),
    ],
)
def test_a_bad_order_is_422_and_names_the_field(api, change, param):
    assert error(api.post("/orders", ORDER | change, key="k")) == (422, param)
    assert not Order.objects.exists()


@pytest.mark.parametrize(
    "change",
    [{"goal": " "}, {"goal": "a\x00"}, {"goal": "x" * 2_001}, {"categories": ["c"] * 101}],
)
def test_a_bad_errand_is_422(api, change):
    assert error(api.errand(**change)) == (422, *change)
    assert not Errand.objects.exists()


@pytest.mark.parametrize(
    "body", [b"{", b"\xff", b'{"goal": "\\ud800"}', b'{"budget": NaN}', b"[" * 100_000], ids=len
)
def test_a_body_that_is_not_json_is_400(api, body):
    assert error(api.post("/errands", body)) == (400, None)


@pytest.mark.parametrize("body", [b"", b"[]", b"null", b"3"])
def test_a_body_that_is_not_an_object_is_422(api, body):
    assert error(api.post("/errands", body)) == (422, None)


def test_bad_paths_queries_and_methods_get_the_error_shape(api):
    assert error(api.get("/orders/a%00b")) == (404, None)
    assert error(api.get("/orders", cursor="\x00")) == (422, "cursor")
    assert error(api.get("/orders/x", wait="soon")) == (422, "wait")
    assert error(api.post("/nowhere")) == (404, None)
    assert error(api.get("/errands")) == (405, None)


def test_a_missing_or_rotated_key_is_401(api, client):
    assert api.get("/mandates").json()["items"][0]["id"] == api.buyer.mandate.id
    agent_rotate_key(actor=cast.owner(), agent_id="bot")
    assert error(api.get("/mandates")) == error(client.get("/v1/mandates")) == (401, None)


def test_a_database_that_is_away_is_503_with_retry_after(api):
    def away(*_):
        raise OperationalError("database is locked")

    with connection.execute_wrapper(away):
        reply = api.get("/mandates")
    assert (error(reply), reply["Retry-After"]) == ((503, None), "1")
