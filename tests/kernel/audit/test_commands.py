import pytest
from django.db.models import F

from kernel.models import Heartbeat, Wallet
from tests.support import cast
from tests.support.processes import Installation

pytestmark = pytest.mark.django_db

PASSED = {"ok": True, "problems": [], "quote_kind": "signed"} | dict.fromkeys(
    ["log", "signatures", "decision", "ledger"], "pass"
)


def test_evidence_verifies_where_there_is_no_home_or_database(kavach, full_order, tmp_path):
    file = tmp_path / "evidence.json"
    assert kavach("audit", "replay", full_order.id, "--json").json == PASSED
    assert kavach("audit", "export", full_order.id, "-o", file).status == 0
    key = kavach("audit", "key", "--json").json["key"]
    elsewhere = Installation(tmp_path)
    assert elsewhere.kavach("verify", file, "--key", key, "--json").json == PASSED
    assert not elsewhere.home.exists()

    file.write_text(file.read_text().replace('"by": "approver"', '"by": "mallory"'))
    altered = kavach("verify", file, "--key", key, "--json")
    assert (altered.status, altered.json["ok"], altered.json["log"]) == (1, False, "fail")
    assert "'answers' part was altered" in altered.err


def test_verify_says_what_is_unsealed_and_takes_a_checkpoint_as_people_save_it(kavach, tmp_path):
    file = tmp_path / "kept"
    cast.owner()
    assert kavach("audit", "checkpoint", "-o", file, "--json").json["size"] == 1
    cast.auditor()
    file.write_bytes(file.read_text().strip().replace("\n", "\r\n").encode("utf-8-sig"))
    report = kavach("audit", "verify", "--checkpoint", file, "--json").json
    assert (report["ok"], report["problems"], report["unsealed"]) == (True, [], 1)
    assert "Events not yet sealed: 1" in kavach("audit", "verify").out


def test_a_failed_verify_exits_with_1_and_raises_the_alarm_until_one_passes(kavach):
    cast.wallet()
    Wallet.objects.update(balance=F("balance") + 1)
    failed = kavach("audit", "verify", "--json")
    assert (failed.status, failed.json["ok"]) == (1, False)
    assert Heartbeat.objects.get(name="audit", ok=False).detail == failed.err.strip()
    Wallet.objects.update(balance=F("balance") - 1)
    assert kavach("audit", "verify").status == 0
    assert Heartbeat.objects.get(name="audit").ok


def test_rotating_gives_the_key_that_is_then_in_use(kavach, keys_restored):
    cast.owner()
    old = kavach("audit", "key").out
    assert old != kavach("audit", "rotate-key", "--as", "owner").out == kavach("audit", "key").out


def test_bad_input_names_its_cause(kavach, tmp_path):
    key, junk, absent = kavach("audit", "key").out, tmp_path / "junk", tmp_path / "absent"
    junk.write_bytes(b"\xff\xfe\xfd")
    (tmp_path / "empty").touch()
    for arguments, status, cause in [
        (["audit", "replay", "ord_x"], 1, "There is no order 'ord_x'"),
        (["audit", "export", "ord_x", "-o", absent], 1, "There is no order 'ord_x'"),
        (["audit", "checkpoint", "-o", absent / "kept"], 1, "No such file"),
        (["audit", "verify", "--checkpoint", absent], 1, "No such file"),
        (["audit", "verify", "--checkpoint", junk], 1, "not UTF-8"),
        (["audit", "verify", "--checkpoint", tmp_path / "empty"], 1, "not a signed note"),
        (["verify", junk, "--key", key], 1, "not an evidence file"),
        (["verify", tmp_path, "--key", key], 1, "Is a directory"),
        (["verify", junk, "--key", "secret"], 2, "not an Ed25519 verifier key"),
        (["verify", junk], 2, "--key"),
    ]:
        finished = kavach(*arguments)
        assert (finished.status, cause in finished.err) == (status, True), finished
    assert not absent.exists()
