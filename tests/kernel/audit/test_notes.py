import json

import pytest
from nacl.signing import SigningKey

from kernel.formats.notes import NoteError, TreeHead, VerifierKey, note_open, note_sign
from kernel.formats.trust import lineage, rotation_sign

NAME = "example.com/log"
FIRST, SECOND, THIRD = (SigningKey(bytes([n]) * 32) for n in range(3))
HEAD = TreeHead(NAME, 8, bytes(32))
NOTE = note_sign(HEAD.text, NAME, FIRST)


def public(key):
    return VerifierKey(NAME, bytes(key.verify_key))


def test_the_published_note_opens_with_its_published_key(shared_data):
    vector = json.loads((shared_data / "vectors" / "c2sp_signed_note.json").read_text())
    key = VerifierKey.parse(vector["verifier_key"])
    assert note_open(vector["note"], [key]) == vector["signed_text"]


def test_a_checkpoint_opens_whoever_else_has_cosigned_it():
    assert TreeHead.open(note_sign(HEAD.text, NAME, SECOND, FIRST), [public(FIRST)]) == HEAD


@pytest.mark.parametrize(
    ("note", "fault"),
    [
        (NOTE.replace("\n8\n", "\n9\n"), "does not verify"),
        (note_sign(HEAD.text, NAME, SECOND), "not signed by a trusted key"),
        (note_sign(HEAD.text.replace("\n8\n", "\n08\n"), NAME, FIRST), "does not state"),
        (note_sign(HEAD.text.replace(NAME, "other"), NAME, FIRST), "of another log"),
        (note_sign(HEAD.text, NAME, *[FIRST] * 101), "not a signed note"),
        (NOTE.replace("\n", "\r\n"), "not a signed note"),
        (NOTE.replace("—", "-"), "not a signed note"),
        (NOTE[:-1], "not a signed note"),
        (NOTE[:-3] + "\n", "not base64"),
        (HEAD.text, "not a signed note"),
        ("", "not a signed note"),
    ],
    ids=range(11),
)
def test_a_bad_checkpoint_is_refused_with_the_reason(note, fault):
    with pytest.raises(NoteError, match=fault):
        TreeHead.open(note, [public(FIRST)])


def test_a_key_is_read_back_only_if_its_id_fits():
    key = public(FIRST)
    assert VerifierKey.parse(str(key)) == key
    for text in ("", "a+b+c", str(key)[:-4], "x" + str(key)):
        with pytest.raises(NoteError):
            VerifierKey.parse(text)


def test_rotations_join_keys_in_one_line():
    rotations = [rotation_sign(NAME, FIRST, SECOND), rotation_sign(NAME, SECOND, THIRD)]
    assert lineage(rotations) == (public(FIRST), public(SECOND), public(THIRD))
    with pytest.raises(NoteError, match="does not follow"):
        lineage([rotations[0], rotation_sign(NAME, FIRST, THIRD)])


@pytest.mark.parametrize("signer", [FIRST, SECOND], ids=["old", "new"])
def test_a_rotation_needs_both_signatures(signer):
    text = note_open(rotation_sign(NAME, FIRST, SECOND), [public(FIRST)])
    with pytest.raises(NoteError, match="not signed by a trusted key"):
        lineage([note_sign(text, NAME, signer)])
