from unittest import mock

import pytest
from django.test import Client
from kombu.exceptions import OperationalError
from nacl.signing import SigningKey

from agents.models import Run
from kernel.formats.jws import b64encode
from kernel.services.agents import agent_add
from tests.support import cast

pytestmark = pytest.mark.django_db


def post(client, path, body, headers=None):
    return client.post(f"/v1{path}", body, content_type="application/json", headers=headers)


def start(client, buyer, key="one", **body):
    body = {"mandate_id": buyer.mandate.id, "goal": "a lamp", **body}
    return post(client, "/runs", body, buyer.headers | {"Idempotency-Key": key})


@pytest.fixture
def sandbox_key():
    _, key = agent_add(actor=cast.owner(), agent_id="visitor", sandbox=True)
    return {"Authorization": f"Bearer {key}"}


def test_a_key_starts_one_run_for_one_body_and_one_agent(client):
    buyer, other = cast.buyer(), cast.buyer("other")
    first, again = start(client, buyer), start(client, buyer)

    assert (first.status_code, first.json()["exit"]) == (202, None)
    assert (again.json()["id"], again["Idempotent-Replayed"]) == (first.json()["id"], "true")
    assert start(client, buyer, goal="a rug").status_code == 422
    assert start(client, buyer, key="").status_code == 400
    assert start(client, other).json()["id"] != first.json()["id"]
    assert Run.objects.count() == 2


def test_a_run_is_shown_only_to_its_agent(client, sandbox_key):
    buyer = cast.buyer()
    run_id = start(client, buyer).json()["id"]
    assert client.get(f"/v1/runs/{run_id}", headers=buyer.headers).status_code == 200
    assert client.get(f"/v1/runs/{run_id}", headers=sandbox_key).status_code == 404
    assert client.get(f"/v1/scenarios/{run_id}", headers=sandbox_key).status_code == 404


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"guardrails": "off"}, 422),
        ({"goal": " "}, 422),
        ({"goal": "a\x00lamp"}, 422),
        ({"quantity": 0}, 422),
        ({"budget": 10.5}, 422),
        ({"seller_id": "nobody"}, 404),
        ({"mandate_id": "nothing"}, 404),
    ],
)
def test_a_bad_request_starts_nothing(client, body, status):
    assert start(client, cast.buyer(), **body).status_code == status
    assert not Run.objects.exists()


def test_an_agent_that_signs_for_itself_cannot_have_a_run(client):
    buyer = cast.buyer(public_key=b64encode(bytes(SigningKey.generate().verify_key)))
    assert start(client, buyer).status_code == 409


def test_a_run_is_accepted_while_the_broker_is_down(client, django_capture_on_commit_callbacks):
    down = mock.patch("celery.Celery.send_task", side_effect=OperationalError("refused"))
    with down as send, django_capture_on_commit_callbacks(execute=True):
        assert start(client, cast.buyer()).status_code == 202
    assert send.called


def test_the_sandbox_takes_staff_or_a_sandbox_key_and_nothing_else(sandbox_key):
    client = Client(enforce_csrf_checks=True)
    assert post(client, "/scenarios/run", {}).status_code == 401
    assert post(client, "/scenarios/run", {}, cast.buyer().headers).status_code == 403
    assert len(client.get("/v1/sellers", headers=sandbox_key).json()["items"]) == 9

    client.force_login(cast.auditor().user)
    assert len(client.get("/v1/merchants").json()["items"]) == 5
    assert "CSRF" in post(client, "/scenarios/run", {}).json()["message"]
    assert not Run.objects.exists()


def test_the_sandbox_replies_as_the_commands_do(client, sandbox_key, kavach):
    reply = post(client, "/scenarios/run", {"guardrails": "off", "seed": 7}, sandbox_key).json()
    printed = kavach("demo", "--guardrails", "off", "--seed", "7", "--json").json

    assert reply.keys() == printed.keys()
    assert reply["story"][:-1] == printed["story"][:-1]
    assert reply["spent"] == reply["quote"]["total"] + 50_00


def test_the_sandbox_cannot_be_pointed_at_a_live_seller(client, sandbox_key):
    cast.product(seller="live")
    assert post(client, "/scenarios/run", {"seller": "live"}, sandbox_key).status_code == 404
