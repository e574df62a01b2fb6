import hashlib
import json

import pytest

from kernel.formats import merkle
from kernel.formats.merkle import Frontier, Subtree


def root_by_definition(entries):
    if len(entries) < 2:
        return hashlib.sha256(b"".join(b"\x00" + entry for entry in entries)).digest()
    split = max(2**n for n in range(20) if 2**n < len(entries))
    halves = root_by_definition(entries[:split]) + root_by_definition(entries[split:])
    return hashlib.sha256(b"\x01" + halves).digest()


def grown(entries):
    """The root at each size, and every perfect subtree."""
    frontier, stored = Frontier(), {}
    roots = [frontier.root]
    for last, entry in enumerate(entries):
        stored |= {Subtree(last, height): h for height, h in enumerate(frontier.append(entry))}
        roots.append(frontier.root)
    return roots, stored


def hashes(spans, stored):
    return [merkle.span_hash(span, stored) for span in spans]


ENTRIES = [b"entry %d" % n for n in range(70)]


def test_the_root_is_the_recursive_one_at_every_size():
    roots, _ = grown(ENTRIES)
    assert roots == [root_by_definition(ENTRIES[:size]) for size in range(len(ENTRIES) + 1)]


def test_a_proof_holds_for_its_own_leaf_and_place_only():
    roots, stored = grown(ENTRIES)
    for size in range(1, 34):
        for index, entry in enumerate(ENTRIES[:size]):
            proof = hashes(merkle.inclusion_spans(index, size), stored)
            honest = {"index": index, "size": size, "proof": proof, "root": roots[size]}
            assert merkle.included(entry, **honest)
            assert not merkle.included(b"another", **honest)
            for wrong in ({"index": index + 1}, {"index": index - 1}, {"proof": [*proof, entry]}):
                assert not merkle.included(entry, **honest | wrong)


def test_a_proof_in_a_huge_log_needs_few_subtrees():
    size = 2**40 - 1
    for spans in (merkle.inclusion_spans(5, size), merkle.consistency_spans(12_345, size)):
        assert sum(len(merkle.subtrees(span)) for span in spans) <= 2 * 40


@pytest.mark.parametrize("old_size", [0, 9])
def test_no_consistency_proof_starts_from_an_empty_or_a_larger_tree(old_size):
    with pytest.raises(ValueError, match="non-empty"):
        merkle.consistency_spans(old_size, 8)


def test_roots_and_proofs_are_the_published_ones(shared_data):
    vectors = json.loads((shared_data / "vectors" / "rfc6962_merkle.json").read_text())
    roots, stored = grown([bytes.fromhex(each) for each in vectors["leaf_inputs"]])
    assert [root.hex() for root in roots] == vectors["roots_by_size"]
    for case in vectors["inclusion"]:
        spans = merkle.inclusion_spans(case["leaf_index"], case["tree_size"])
        assert [each.hex() for each in hashes(spans, stored)] == case["proof"]
    for case in vectors["consistency"]:
        spans = merkle.consistency_spans(case["old_size"], case["new_size"])
        assert [each.hex() for each in hashes(spans, stored)] == case["proof"]
