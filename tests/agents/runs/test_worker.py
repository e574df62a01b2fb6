"""Runs on the real server's worker and beat."""

import json

import pytest

_COMPANY = """
import json
from tests.support import cast
cast.product("Floor Lamp", 70_00, seller="fixed")
cast.product("Floor Lamp", 72_00, seller="haggler", floor_price=50_00)
buyer = cast.buyer()
print(json.dumps({"headers": buyer.headers, "mandate_id": buyer.mandate.id}))
"""
_ORPHAN = """
from agents.models import Run
from kernel import clock
from kernel.services.agents import agent_rotate_key
from tests.support import cast, sandbox
run = sandbox.create(market=True)
Run.objects.filter(pk=run.pk).update(lease="a worker that died", due_at=clock.now())
print(run.pk, agent_rotate_key(actor=cast.owner(), agent_id=run.agent_id))
"""


@pytest.fixture
def python(server, pytestconfig):
    def run(source):
        path = f"import sys; sys.path.append({str(pytestconfig.rootpath)!r})"
        return server.python(path + source).out

    return run


def test_a_worker_does_a_run_and_beat_rescues_an_orphan(server, python):
    company, orphan = python(_COMPANY + _ORPHAN).splitlines()
    company, (orphan_id, sandbox_key) = json.loads(company), orphan.split()
    headers = company["headers"] | {"Idempotency-Key": "lamps"}
    body = {"mandate_id": company["mandate_id"], "goal": "two floor lamps"}

    run_id = server.http.post("/v1/runs", json=body, headers=headers).json()["id"]
    run = server.http.get(f"/v1/runs/{run_id}?wait=30", headers=headers).json()
    rescued = server.http.get(
        f"/v1/scenarios/{orphan_id}?after=1000&wait=30",
        headers={"Authorization": f"Bearer {sandbox_key}"},
    ).json()

    assert (run["order"]["state"], run["order"]["seller_id"]) == ("SETTLED", "haggler")
    assert (rescued["order"]["state"], len(rescued["stalls"])) == ("SETTLED", 5)
