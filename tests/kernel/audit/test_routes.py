import pytest
from joserfc import jwk, jws

from kernel.formats import merkle
from kernel.formats.notes import TreeHead, VerifierKey
from kernel.services.audit import log_seal
from kernel.services.keys import key_rotate, verifier_key
from tests.support import cast

pytestmark = pytest.mark.django_db


@pytest.mark.filterwarnings("ignore:EdDSA is deprecated")
def test_another_library_verifies_an_old_receipt_with_the_key_set(client, keys_restored):
    order = cast.buyer().buy(cast.product())
    new = key_rotate(actor=cast.owner())
    published = client.get("/.well-known/jwks.json").json()
    assert VerifierKey.parse(published["keys"][0]["verifier_key"]) == new
    assert not any("d" in key for key in published["keys"])
    keys = jwk.KeySet.import_key_set(published)
    assert order.id.encode() in jws.deserialize_compact(order.receipt, keys, ["EdDSA"]).payload


def test_anyone_can_fetch_the_checkpoint_and_a_proof_that_it_extends_theirs(client):
    def head(note):
        return TreeHead.open(note, [verifier_key()])

    assert head(client.get("/v1/audit/checkpoint").text).size == 0
    cast.owner()
    log_seal()
    old = head(client.get("/v1/audit/checkpoint").text)
    cast.auditor()
    log_seal()
    answer = client.get("/v1/audit/consistency", {"since": old.size}).json()
    (sibling,) = answer["proof"]
    assert merkle.node_hash(old.root, bytes.fromhex(sibling)) == head(answer["checkpoint"]).root


@pytest.mark.parametrize(("since", "status"), [("", 422), ("-1", 422), ("9" * 30, 422), ("7", 409)])
def test_a_size_that_the_log_never_had_is_refused(client, since, status):
    answer = client.get("/v1/audit/consistency", {"since": since})
    assert (answer.status_code, answer.json()["param"]) == (status, "since")
