"""The OpenAPI document against the API itself, with seeded Schemathesis cases."""

import json

import pytest
import schemathesis
from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from kavach_site.api.root import api
from kavach_site.openapi.examples import EXAMPLES
from kernel.access import SHELL
from kernel.services.agents import agent_add
from kernel.services.people import user_issue_token
from kernel.text import is_id
from tests.support import cast

DOCUMENT = json.loads(json.dumps(api.get_openapi_schema()))
OPERATIONS = {
    operation["operationId"]: (path, method, operation)
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
}
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
    checks.negative_data_rejection,
]
# Each valid call plays a whole errand, which takes too long to do many times.
PLAYS = {"run_scenario", "shop_market", "authorize_checkout"}


def test_no_example_is_for_a_route_that_is_gone():
    assert EXAMPLES.keys() <= OPERATIONS.keys()


@pytest.mark.parametrize("name", sorted(OPERATIONS.keys()))
def test_every_body_has_an_example_that_fits_its_schema(name):
    operation = OPERATIONS[name][2]
    for message in filter(None, [operation.get("requestBody"), *operation["responses"].values()]):
        (media,) = message["content"].values()
        schema = {**media["schema"], "components": DOCUMENT["components"]}
        Draft202012Validator(schema).validate(media["example"])


@pytest.fixture(scope="module")
def schema():
    loaded = schemathesis.openapi.from_dict(DOCUMENT)
    loaded.config.generation.update(with_security_parameters=False)  # each call brings a real key
    return loaded


@pytest.fixture
def application():
    """Like Django's test client, it must leave the test's connection open."""
    ends = (signals.request_started, signals.request_finished)
    for signal in ends:
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in ends:
        signal.connect(close_old_connections)


@pytest.fixture
def world(db, monkeypatch):
    """A key for each kind of caller, and real ids, without which most calls would end at 404."""
    monkeypatch.setattr("kavach_site.api.requests.MAX_WAIT_SECONDS", 0)
    buyer, item = cast.buyer(), cast.product(price=200_000)
    waiting = buyer.buy(item)
    keys = {
        "AgentKey": buyer.api_key,
        "SandboxAgentKey": agent_add(actor=cast.owner(), agent_id="trial", sandbox=True)[1],
        "ApproverToken": user_issue_token(actor=SHELL, user=cast.approver("ana", "operator").user),
    }
    ids = {
        "mandate_id": buyer.mandate.id,
        "errand_id": waiting.errand_id,
        "product_id": item.id,
        "seller_id": item.seller_id,
        "quote_id": buyer.quote(item).id,
        "order_id": waiting.id,
    }
    return keys, ids


def with_real_ids(value, ids, name=None):
    if isinstance(value, dict):
        return {key: with_real_ids(each, ids, key) for key, each in value.items()}
    if isinstance(value, list):
        return [with_real_ids(each, ids) for each in value]
    return ids.get(name, value) if isinstance(value, str) and is_id(value) else value


@pytest.mark.parametrize("name", sorted(OPERATIONS))
def test_no_request_gives_a_500_or_an_undocumented_reply(schema, application, world, name):
    (path, method, described), (keys, ids) = OPERATIONS[name], world
    key = next((keys[kind] for (kind,) in described.get("security", ()) if kind in keys), "none")
    if "Sandbox" in described["tags"]:
        key = keys["SandboxAgentKey"]
    modes = [GenerationMode.NEGATIVE] if name in PLAYS else list(GenerationMode)
    if not described.get("parameters") and "requestBody" not in described:
        modes = [GenerationMode.POSITIVE]
    cases = st.one_of(schema[path][method].as_strategy(generation_mode=mode) for mode in modes)

    @seed(8)
    @settings(
        max_examples=12,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases, st.sampled_from([True, True, False]))
    def call(case, real):
        if real and case.path_parameters:
            case.path_parameters = {each: ids.get(each, "x") for each in case.path_parameters}
        if real and isinstance(case.body, dict):
            case.body = with_real_ids(case.body, ids)
        headers = {"Authorization": f"Bearer {key}"}
        response = case.call(app=application, base_url="http://localhost", headers=headers)
        case.validate_response(response, checks=CHECKS)

    call()
