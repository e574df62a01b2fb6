import copy
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from nacl.signing import SigningKey
from pydantic import ValidationError

from kernel.errors import ForbiddenError, InvalidError
from kernel.formats import jws
from kernel.formats.notes import VerifierKey
from kernel.formats.trust import kernel_kid, rotation_sign
from kernel.keys import keyring
from kernel.models import Event
from kernel.replay.evidence import Evidence, evidence_verify, manifest_sign
from kernel.rules.policy import Policy
from kernel.services.audit import audit_verify, evidence_export, log_seal
from kernel.services.keys import key_rotate, verifier_key
from tests.support import cast
from tests.support.books import assert_books_agree


@pytest.fixture
def parts(full_order, keys_restored):
    key_rotate(actor=cast.owner())
    return json.loads(evidence_export(full_order.id))


def verify(parts, key=None):
    return evidence_verify(json.dumps(parts), [key or verifier_key()])


def signed_again(parts, signer=None):
    ring = keyring()
    manifest = manifest_sign(parts, signer=signer or ring.signer, origin=ring.origin)
    return parts | {"manifest": manifest}


def altered(value):
    """Every value that differs from this one in one place."""
    match value:
        case dict():
            yield value | {"added": 1}
            for name, member in value.items():
                yield {other: each for other, each in value.items() if other != name}
                yield from (value | {name: changed} for changed in altered(member))
        case list():
            yield [*value, copy.deepcopy(value[-1]) if value else 1]
            for n, item in enumerate(value):
                yield value[:n] + value[n + 1 :]
                yield from ([*value[:n], each, *value[n + 1 :]] for each in altered(item))
        case bool():
            yield not value
        case int():
            yield value + 1
        case str():
            middle = len(value) // 2
            yield (
                value[:middle]
                + ("1" if value[middle : middle + 1] != "1" else "2")
                + value[middle + 1 :]
            )
        case None:
            yield 0


def read_policies(part):
    with suppress(ValidationError):
        return {revision: Policy.model_validate(each) for revision, each in part.items()}


def read_rows(parts):
    with suppress(ValidationError):
        return Evidence.model_validate(parts, strict=True)


def test_a_part_whose_name_is_not_unicode_fails(parts):
    replay = verify(parts | {"\ud800": 1})
    assert replay.signatures == "fail"
    assert replay.problems[0].startswith("A part's name is malformed")


def test_any_change_anywhere_in_the_file_fails_and_names_its_part(parts, monkeypatch):
    assert verify(parts).ok
    # The manifest must do this alone, and it is far quicker without the replay that follows.
    monkeypatch.setattr("kernel.replay.evidence.dossier_findings", lambda *_: ())
    for name, part in parts.items():
        for changed in [*altered(part), *([] if part is None else [None])]:
            replay = verify(parts | {name: changed})
            assert not replay.ok, (name, changed)
            assert name in replay.problems[0], (name, replay.problems)
        assert name in verify({k: v for k, v in parts.items() if k != name}).problems[0]
    assert "note" in verify(parts | {"note": "Checked by finance"}).problems[0]


def test_replay_finds_a_change_even_when_the_manifest_is_signed_again(parts):
    checked_apart = {"format", "manifest", "rotations"}
    for name in parts.keys() - checked_apart:
        changes = list(altered(parts[name]))
        if name == "policy":  # a key that is left out has its default, so that is no change
            changes = [
                each for each in changes if read_policies(each) != read_policies(parts[name])
            ]
        if name in ("order", "refunds"):  # and so has a field that older files lack
            whole = read_rows(parts)
            changes = [each for each in changes if read_rows(parts | {name: each}) != whole]
        for changed in changes[-1:] + changes[2 :: max(1, len(changes) // 5)]:
            assert not verify(signed_again(parts | {name: changed})).ok, (name, changed)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: json.dumps(json.loads(text), sort_keys=True, ensure_ascii=False).encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
    ids=["reformatted", "from Notepad", "from PowerShell"],
)
def test_the_file_verifies_however_it_was_saved(full_order, save):
    assert evidence_verify(save(evidence_export(full_order.id)), [verifier_key()]).ok


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not JSON"),
        (b'{"format": "kavach-evi', "not JSON"),
        (b'{"a": "\xe9"}', "not UTF-8"),
        (b"[]", "not a JSON object"),
        (b"[" * 100_000, "nested too deeply"),
        (b"9" * 5_000, "too long a number"),
        (b'{"order": 1, "order": 2}', "gives 'order' twice"),
    ],
    ids=range(7),
)
def test_what_is_not_evidence_is_refused_with_the_cause(content, cause):
    with pytest.raises(InvalidError, match=cause):
        evidence_verify(content, [])


def test_a_later_format_or_a_strangers_key_is_unverifiable(parts):
    stranger = VerifierKey(keyring().origin, bytes(SigningKey.generate().verify_key))
    for replay in (verify(parts, stranger), verify(parts | {"format": "kavach-evidence/2"})):
        assert set(replay.verdicts.values()) == {"unverifiable"}


def test_old_orders_and_checkpoints_verify_under_every_key_after_rotations(keys_restored):
    bot = cast.buyer()
    paid, waiting = bot.buy(cast.product()), bot.buy(cast.product(price=150_000))
    first, exported_before, kept = verifier_key(), evidence_export(paid.id), log_seal().note
    keys = [first, key_rotate(actor=cast.owner()), key_rotate(actor=cast.owner())]
    assert cast.approve(waiting).state == "SETTLED"
    assert len(set(keys)) == 3
    for order in (paid, waiting):
        assert all(evidence_verify(evidence_export(order.id), [key]).ok for key in keys)
    assert evidence_verify(exported_before, [first]).ok
    assert evidence_verify(exported_before, keys).ok
    assert "give the key of that time" in evidence_verify(exported_before, keys[1:]).problems[0]
    assert audit_verify(checkpoint=kept).ok
    assert_books_agree()
    logged = Event.objects.filter(action="installation.key_rotated").latest("seq")
    assert (logged.actor, logged.data["after"]) == ("owner", {"key": str(keys[-1])})


def test_only_an_owner_rotates_the_key(keys_restored):
    before = verifier_key()
    with pytest.raises(ForbiddenError):
        key_rotate(actor=cast.auditor())
    assert verifier_key() == before


def test_a_retired_key_cannot_sign_a_file_for_someone_who_has_the_new_one(parts):
    ring, key = keyring(), SigningKey.generate()
    retired = ring.keys[-2].signer
    thief = jws.Signer(kernel_kid(jws.b64encode(bytes(key.verify_key))), key)
    branch = rotation_sign(ring.origin, retired.key, key)
    assert not verify(signed_again(parts, retired)).ok
    for rotations in ([branch], [*parts["rotations"], branch]):
        assert not verify(signed_again(parts | {"rotations": rotations}, thief)).ok


def test_the_file_holds_no_secret(keys_restored):
    bot = cast.buyer()
    text = evidence_export(bot.buy(cast.product()).id)
    ring = keyring()
    for secret in (bot.api_key, bot.agent.key_hash, ring.sellers_secret, ring.keys[-1].seed):
        assert secret not in text


def test_verifying_imports_no_django():
    source = "import sys, kernel.replay.evidence; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", source], check=False).returncode == 0


def test_evidence_from_the_first_release_still_verifies():
    """If this fails, a format or a rule has changed without a new version. Keep the file."""
    folder = Path(__file__).parent / "v1"
    key = VerifierKey.parse((folder / "key").read_text().strip())
    assert evidence_verify((folder / "order.json").read_bytes(), [key]).problems == ()
