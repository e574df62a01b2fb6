import json

import pytest
from nacl.signing import SigningKey

from kernel.formats.jws import b64encode
from kernel.keys import keyring
from tests.support import cast

pytestmark = pytest.mark.django_db

_KEYS = (b64encode(bytes(SigningKey(n.to_bytes(32)).verify_key)) for n in range(10_000))
KEY = next(key for key in _KEYS if key.startswith("-"))  # one in 64 looks like an option
REMOTE = ["--endpoint", "https://acme.example/kavach", "--public-key", KEY]


@pytest.fixture
def seller(kavach):
    cast.owner()
    return lambda *arguments: kavach("seller", *arguments, "--as", "owner", "--json")


def test_a_remote_seller_is_registered_and_shown(seller, kavach):
    added = seller("add", "acme", *REMOTE, "--payee", "acct-7").json
    assert (added["endpoint"], added["public_key"], added["payee"]) == (REMOTE[1], KEY, "acct-7")
    assert kavach("seller", "show", "acme", "--json").json == added
    assert kavach("seller", "list", "--json").json == [added]
    assert KEY in kavach("seller", "show", "acme").out


def test_an_update_keeps_what_it_does_not_name(seller):
    added = seller("add", "acme", *REMOTE).json
    assert seller("update", "acme", "--name", "Acme").json == added | {"name": "Acme"}


def test_a_seller_can_go_back_to_being_hosted(seller):
    seller("add", "acme", *REMOTE)
    hosted = seller("update", "acme", "--hosted").json
    assert hosted["endpoint"] is None
    assert hosted["public_key"] == keyring().hosted_seller("acme").public_key


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["add", "acme", *REMOTE[:2]], 1, "both an address and a public key"),
        (["add", "acme", *REMOTE[:3], "short"], 1, "32 bytes"),
        (["add", "acme", "--endpoint", "acme.example", *REMOTE[2:]], 1, "http or https"),
        (["update", "nobody", "--name", "X"], 1, "no seller 'nobody'"),
        (["update", "acme", "--hosted", *REMOTE], 2, "--hosted"),
    ],
)
def test_a_mistake_is_named(seller, arguments, status, cause):
    done = seller(*arguments)
    assert (done.status, done.out) == (status, "")
    assert cause in done.err


def test_only_an_owner_registers_sellers(kavach):
    cast.auditor()
    assert kavach("seller", "add", "acme", "--as", "auditor").status == 1


def test_the_export_holds_its_own_products_and_public_keys_only(kavach, tmp_path):
    lamp = cast.product("Lamp", seller="acme", sku="L-1")
    cast.product("Chair", seller="rival")
    kavach("seller", "export", "acme", "-o", tmp_path / "kit.json")
    text = (tmp_path / "kit.json").read_text()
    kit, ring = json.loads(text), keyring()

    assert [(each["id"], each["sku"]) for each in kit["products"]] == [(lamp.id, "L-1")]
    assert {key["kid"]: key["x"] for key in kit["keys"]} == ring.public_keys
    assert ring.keys[-1].seed not in text


def test_terms_are_kept_until_they_are_named_again(seller, kavach):
    seller("add", "acme", "--tax-rate", "8.875", "--pay", "on-receipt", "--email", "a@acme.example")
    changed = seller("update", "acme", "--net-days", "30").json
    assert (changed["tax_rate"], changed["pay"], changed["net_days"]) == ("8.875", "on-receipt", 30)
    assert kavach("audit", "verify").status == 0


@pytest.mark.parametrize(
    "option", ["--tax-rate=101", "--email=acme", "--pay=later", "--net-days=-1", "--shipping=x"]
)
def test_bad_terms_are_named(seller, option):
    refused = seller("add", "acme", option)
    assert refused.status == 1
    assert option[2:].split("=")[0].replace("-", " ") in refused.err
