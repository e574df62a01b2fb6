"""Kavach and the stand-in shop against three outside views of UCP: its schemas, its Python SDK and
the test shop of `spck-conformance`."""

import json
import runpy
import shutil
import sys
from dataclasses import replace
from importlib.resources import files

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from joserfc.jwk import ECKey
from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from ucp_sdk.models.schemas import profile as sdk_profile
from ucp_sdk.models.schemas.shopping import (
    catalog_search,
    checkout_create_request,
    checkout_update_request,
    fulfillment,
)

from agents.shops import link_hand_over, ucp_identity
from agents.suppliers.calls import in_time
from agents.suppliers.counterparty import SellerError
from agents.suppliers.ucp.session import discover
from agents.suppliers.ucp.shapes import Checkout
from agents.suppliers.ucp.totals import cart_of
from kernel.services.keys import key_rotate
from tests.support import cast
from tests.support.shops import observed
from tests.support.ucp_shop import NEW, OLD

pytestmark = pytest.mark.django_db

FOLDERS = {NEW: "2026-08-22-draft", OLD: "2026-04-08"}
CHECKOUT = "schemas/shopping/fulfillment.json#/$defs/dev.ucp.shopping.checkout"
SEARCH = "schemas/shopping/catalog_search.json#/$defs/search_"
PROFILES = {
    NEW: "schemas/profile.json#/$defs/{}_schema",
    OLD: "discovery/profile_schema.json#/$defs/{}_profile",
}


def for_request(schema, operation):
    """The schemas describe replies, and say of each field what a request does with it."""
    if isinstance(schema, list):
        return [for_request(each, operation) for each in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {name: for_request(each, operation) for name, each in schema.items()}
    for name, field in list(schema.get("properties", {}).items()):
        use = field.get("ucp_request") if isinstance(field, dict) else None
        if use := use.get(operation) if isinstance(use, dict) else use:
            others = [each for each in schema.get("required", ()) if each != name]
            schema["required"] = [*others, name] if use == "required" else others
            if use == "omit":
                del schema["properties"][name]
    return schema


def validator(folder, reference, operation=None):
    registry = Registry()
    for path in folder.rglob("*.json"):
        if isinstance(schema := json.loads(path.read_text()), dict) and schema.pop("$id", None):
            schema = for_request(schema, operation) if operation else schema
            registry = registry.with_resource(path.as_uri(), Resource.from_contents(schema))
    return Draft202012Validator({"$ref": f"{folder.as_uri()}/{reference}"}, registry=registry)


def whole_visit(shop, bot, version, transport):
    shop.versions, shop.transport = [version], transport
    order = observed(bot)
    link_hand_over(actor=cast.operator(), order_id=order.id)
    assert order.total == 9_300
    assert shop.calls() == [
        "search_catalog",
        "create_checkout",
        *["update_checkout"] * 2,
        "get_checkout",
    ]
    return shop.heard


@pytest.mark.parametrize("transport", ["rest", "mcp"])
@pytest.mark.parametrize("version", [NEW, OLD])
def test_a_purchase_works_in_each_version_and_binding(shop, bot, version, transport):
    assert {each.version for each in whole_visit(shop, bot, version, transport)} == {version}


@pytest.mark.parametrize("version", [NEW, OLD])
def test_both_sides_keep_to_the_schemas(shop, bot, version, shared_data):
    folder = shared_data / "commerce" / "ucp" / FOLDERS[version]
    search, *checkouts = whole_visit(shop, bot, version, "mcp")
    validator(folder, PROFILES[version].format("business")).validate(shop.profile(version))
    validator(folder, PROFILES[version].format("platform")).validate(
        ucp_identity().profile(version)
    )
    validator(folder, f"{SEARCH}request").validate(search.body)
    validator(folder, f"{SEARCH}response").validate(search.reply)
    replies = validator(folder, CHECKOUT)
    for each in checkouts:
        replies.validate(each.reply)
        if each.body:
            validator(folder, CHECKOUT, each.call.removesuffix("_checkout")).validate(each.body)
    assert not replies.is_valid(checkouts[0].body)
    if version == NEW:
        calls = validator(folder, "schemas/transports/mcp_tool_call.json#/$defs/request")
        for visit in filter(lambda each: each.body, shop.visits):
            calls.validate(json.loads(visit.body))


@pytest.mark.parametrize("version", [NEW, OLD])
def test_the_specifications_example_checkouts_are_read(version, shared_data):
    examples = shared_data / "commerce" / "ucp" / FOLDERS[version] / "examples.json"
    bodies = [
        each["body"].get("result", {}).get("structuredContent", each["body"])
        for each in json.loads(examples.read_text())
        if each.get("valid") and each["schema"].endswith("checkout.json")
    ]
    assert len(bodies) > 5
    for body in bodies:
        cart = cart_of(Checkout.model_validate(body), lambda item: "p")
        assert cart.computed_total() == body["totals"][-1]["amount"]


def test_the_sdk_reads_both_sides(shop, bot):
    search, create, *updates, _ = whole_visit(shop, bot, NEW, "rest")
    sdk_profile.BusinessSchema.model_validate(shop.profile(NEW))
    sdk_profile.PlatformSchema.model_validate(ucp_identity().profile(NEW))
    catalog_search.SearchRequest.model_validate(search.body)
    catalog_search.SearchResponse.model_validate(search.reply)
    checkout_create_request.CheckoutCreateRequest.model_validate(create.body)
    for each in updates:
        checkout_update_request.CheckoutUpdateRequest.model_validate(each.body)
    for each in (create, *updates):
        fulfillment.Checkout.model_validate(each.reply)


def test_an_independent_shop_accepts_kavachs_signature_and_no_other(profiles, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])  # the file adds to it
    sandbox = runpy.run_path(
        str(files("spck_conformance") / "_bundle/conformance/agent/sandbox.py")
    )
    kavach = ucp_identity()
    published = profiles(kavach.profile_url(OLD))["signing_keys"]

    async def create(url, identity):
        async with discover(url, identity, registered=True) as session:
            lines = [{"item": {"id": "teapot"}, "quantity": 1}]
            return await session.call("create_checkout", {"line_items": lines})

    forger = replace(kavach, key=ec.generate_private_key(ec.SECP256R1()))
    with sandbox["serve"](agent_jwks=published) as (url, server):
        assert in_time(create(url, kavach))["status"] == "incomplete"
        server.agent_jwks = [published[0] | {"kid": forger.jwk["kid"]}]
        with pytest.raises(SellerError, match="HTTP 401"):
            in_time(create(url, forger))
        server.server_close()


def test_the_profile_is_public_and_its_key_outlives_a_rotation(client, settings, tmp_path):
    settings.KAVACH_HOME = shutil.copytree(settings.KAVACH_HOME / "keys", tmp_path / "keys").parent
    reply = client.get(f"/ucp/{NEW}.json")
    assert reply["Cache-Control"] == "public, max-age=3600"
    (key,) = reply.json()["keys"]
    assert (ECKey.import_key(key).thumbprint(), "d" in key) == (key["kid"], False)
    key_rotate(actor=cast.owner())
    assert client.get(f"/ucp/{OLD}.json").json()["signing_keys"] == [key]
    assert client.get("/ucp/2026-01-11.json").status_code == 404


def test_shops_can_be_sent_to_a_copy_of_the_profile(shop, bot, settings, profiles):
    settings.KAVACH_UCP_PROFILES_URL, fetched = "https://static.example/ucp/", []
    shop.fetch_profile = lambda url: fetched.append(url) or profiles(url)
    observed(bot)
    assert set(fetched) == {f"https://static.example/ucp/{NEW}.json"}
